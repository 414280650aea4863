#include "ops/layer.h"

#include "ops/checks.h"
#include "ops/fused_activation.h"
#include "primitives/binary.h"
#include "primitives/movement.h"

namespace circlet {

void check_layer_types(const Op& op, Layer layer) {
  const Operand x = op.input(layer.input);
  const Operand weights = op.input(layer.weights);
  require_real(x);
  // Block formats keep their scales among their data.
  if (bits_per_element(weights.type()) != 0 && weights.type() >= TensorType::UInt4) require_real(weights);
  require_real(op.output());
  if (is_float(x.type())) {
    require_same_type(op.output(), x);
    if (op.has_input(layer.bias)) require_same_type(op.input(layer.bias), x);
  } else {
    if (is_float(weights.type())) require_same_type(weights, x);
    if (op.has_input(layer.bias)) require_index_type(op.input(layer.bias));
  }
  check_fused_activation(op);
}

void check_bias_length(const Op& op, Index units, Layer layer) {
  if (op.has_input(layer.bias)) require_element_count(op.input(layer.bias), units);
}

void finish_layer(Lowering& op, Value product, Layer layer) {
  if (const Value bias = op.optional_value(layer.bias)) product = product + reshape(bias, {bias.count()});
  op.set(activated(op, product));
}

}  // namespace circlet
