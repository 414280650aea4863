#include "ops/hybrid.h"

#include "primitives/rounding.h"

namespace circlet {

bool is_hybrid(const Op& op, int weights) {
  const Tensor& stored = op.input(weights).tensor;
  // Blockwise weights leave the activations as they are, so that such a model computes what its dequantized form does.
  return is_float(op.output().type()) && stored.quantized() && !stored.has_block_scales() &&
         bits_per_element(stored.type) <= 8;
}

Value hybrid_operand(const Op& op, int weights, Value x, Index length, bool is_symmetric) {
  return is_hybrid(op, weights) && x.count() > 0 ? rounded_rows(x, length, is_symmetric) : x;
}

Value hybrid_rows(const Op& op, int weights, Value x, std::optional<Index> length) {
  return hybrid_operand(op, weights, x, length ? *length : x.shape().back(),
                        !op.options().flag("asymmetric_quantize_inputs"));
}

}  // namespace circlet
