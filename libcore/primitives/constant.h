// Constants and variables.
#pragma once

#include <vector>

#include "graph/graph.h"
#include "model/model.h"

namespace circlet {

inline Element element_of(TensorType type) { return is_integer(type) ? Element::Integer : Element::Real; }
inline Element element_of(const Tensor& tensor) {
  return tensor.has_scales() ? Element::Real : element_of(tensor.type);
}

Value constant(Graph& graph, Bytes bytes, TensorType stored_as, const Shape& shape, Element element);
Value constant(Graph& graph, std::vector<float> values, const Shape& shape);
Value constant(Graph& graph, std::vector<std::int64_t> values, const Shape& shape);

// A scalar with the element type of `like`.
Value scalar(Value like, double value);
Value zeros(Graph& graph, const Shape& shape, Element element = Element::Real);

// State that lasts from step to step: a trained parameter, or an optimizer's moment, which starts at zero.
Value variable(Value initial);
Value zero_variable(Graph& graph, const Shape& shape);

}  // namespace circlet
