// How a file's constants become nodes, and how trained values go back.
#pragma once

#include <vector>

#include "graph/graph.h"
#include "model/model.h"
#include "select/parameters.h"

namespace circlet {

// The real elements that the file holds: for a sparse tensor, a vector of those that it lists.
Value stored_elements(Graph& graph, const Model& model, const Subgraph& subgraph, const Tensor& tensor);
// Of a dense complex tensor. They are zeros if it has no data.
Value stored_complex(Graph& graph, const Model& model, const Tensor& tensor);

// The dense tensor that those elements, or a variable made from them, stand for.
Value expand_stored(const Tensor& tensor, Value elements);

// What a tensor of just those units would be, with their scales.
Tensor trained_part(Tensor tensor, const std::optional<UnitRange>& units);

// For a tensor that is not quantized. Nothing if a value is not finite in its type.
std::optional<Bytes> encode_stored(const Tensor& tensor, std::vector<float> elements);

// The tensor's bytes with those of some units replaced.
Bytes replace_units(const Model& model, const Tensor& tensor, const UnitRange& units, const Bytes& part);

}  // namespace circlet
