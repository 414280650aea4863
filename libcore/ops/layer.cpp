#include "ops/layer.h"

#include <array>

#include "ops/checks.h"
#include "ops/fused_activation.h"
#include "primitives/binary.h"
#include "primitives/movement.h"

namespace circlet {

Shape set_transposed_shape(Op& op, Index channels) {
  const Operand x = op.input(transposed_layer.input);
  require_type(op.input(0), {TensorType::Int32});
  require_shape(op.input(0), {x.rank()});
  Shape shape = op.constant(0);
  if (shape[0] != x.shape[0] || shape.back() != channels) {
    fail(Code::ShapeMismatch, "the output's shape is given as {}; expected a batch of {} and {} channels",
         to_string(shape), x.shape[0], channels);
  }
  op.set_shape(shape);
  return shape;
}

void check_layer_types(const Op& op, Layer layer) {
  const Operand x = op.input(layer.input);
  const Operand weights = op.input(layer.weights);
  require_real(x);
  // Block formats keep their scales among their data.
  if (bits_per_element(weights.type()) != 0 && !is_block_format(weights.type())) require_real(weights);
  require_real(op.output());
  if (is_float(x.type())) {
    require_same_type(op.output(), x);
    if (op.has_input(layer.bias)) require_same_type(op.input(layer.bias), x);
  } else {
    if (is_float(weights.type())) require_same_type(weights, x);
    // circle's 4-bit layers have biases of their own type.
    if (op.has_input(layer.bias) && bits_per_element(x.type()) != 4) require_index_type(op.input(layer.bias));
  }
  check_fused_activation(op);
}

void check_bias_length(const Op& op, Index units, Layer layer) {
  if (op.has_input(layer.bias)) require_element_count(op.input(layer.bias), units);
}

Value product_by_units(Value weights, int axis, const Product& product, Index grain) {
  const std::vector<Value> parts = concatenated_parts(weights, axis);
  const bool trains_in_part = parts.size() == 2 && parts[0].is_constant() != parts[1].is_constant();
  if (!trains_in_part || parts[0].shape()[axis] % grain != 0) return product(weights, 0);
  const std::array products{product(parts[0], 0), product(parts[1], parts[0].shape()[axis])};
  return concatenate(products, products[0].rank() - 1);
}

void finish_layer(Lowering& op, Value product, Layer layer) {
  if (const Value bias = op.optional_value(layer.bias)) product = product + reshape(bias, {bias.count()});
  op.set(activated(op, product));
}

}  // namespace circlet
