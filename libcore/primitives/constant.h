// Constants, variables, and the folding of constant nodes at compile time.
#pragma once

#include <vector>

#include "graph/primitive.h"
#include "model/model.h"

namespace circlet {

inline Element element_of(TensorType type) { return is_integer(type) ? Element::Integer : Element::Real; }
inline Element element_of(const Tensor& tensor) { return tensor.quantized() ? Element::Real : element_of(tensor.type); }

// Stored bytes, decoded when they are first needed.
class Constant : public Primitive {
 public:
  Constant(Bytes bytes, TensorType stored_as, Element element, Index count);
  void run(const Call& call) const override;

  // The stored bytes, if a kernel can read them where they lie; else null.
  const std::byte* usable_in_place() const;

 private:
  Bytes bytes_;
  TensorType stored_as_;
  Element element_;
  Index count_;
};

Value constant(Graph& graph, Bytes bytes, TensorType stored_as, const Shape& shape, Element element);
Value constant(Graph& graph, std::vector<float> values, const Shape& shape);
Value constant(Graph& graph, std::vector<std::int64_t> values, const Shape& shape);

// A scalar with the element type of `like`.
Value scalar(Value like, double value);
Value zeros(Graph& graph, const Shape& shape, Element element = Element::Real);

// State that lasts from step to step: a trained parameter, or an optimizer's moment, which starts at zero.
Value variable(Value initial);
Value zero_variable(Graph& graph, const Shape& shape);

// Compute a constant node now. Nothing is folded until it is asked for, so planning never touches the weights.
std::vector<std::int64_t> fold_integers(Value value);
std::vector<float> fold_reals(Value value);

}  // namespace circlet
