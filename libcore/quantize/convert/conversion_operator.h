// The QUANTIZE or DEQUANTIZE between two tensors of activations.
#pragma once

#include "edit/rewriting.h"

namespace circlet {

// Of the version that their types need.
inline Operator conversion_operator(Model& model, const Subgraph& subgraph, int from, int to) {
  const TensorType source = subgraph.tensors[from].type, target = subgraph.tensors[to].type;
  const std::uint32_t code = is_float(target) ? builtin_code(model, "DEQUANTIZE", source == TensorType::Int16 ? 3 : 2)
                                              : builtin_code(model, "QUANTIZE", target == TensorType::Int16 ? 2 : 1);
  return {code, {from}, {to}};
}

}  // namespace circlet
