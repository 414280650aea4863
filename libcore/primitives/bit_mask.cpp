#include "primitives/bit_mask.h"

#include "graph/primitive.h"
#include "kernels/bit_mask.h"

namespace circlet {

Value pack_mask(Value y, kernels::Clamp open) {
  const Index words = (y.count() + kernels::mask_word_bits - 1) / kernels::mask_word_bits;
  return y.graph->add({.primitive = make_primitive(prim::PackMask{open}),
                       .inputs = {y.id},
                       .shape = {words},
                       .element = Element::Integer,
                       .stored_as = TensorType::UInt32});
}

Value apply_mask(Value gradient, Value mask) {
  return gradient.graph->add({make_primitive(prim::ApplyMask{}), {gradient.id, mask.id}, gradient.shape()});
}

}  // namespace circlet
