// Operators that change how numbers are stored. Nodes hold dense real numbers anyway, so these pass them on.
#include "ops/checks.h"
#include "ops/registry.h"

namespace circlet {
namespace {

void configure_dequantize(Op& op) {
  require_real(op.input(0));
  require_type(op.output(), {TensorType::Float32});
  op.set_shape(op.input(0).shape);
}

void configure_quantize(Op& op) {
  require_real(op.input(0));
  require_real(op.output());
  if (is_float(op.output().type())) require_type(op.output(), {TensorType::Int8, TensorType::UInt8, TensorType::Int16});
  op.set_shape(op.input(0).shape);
}

}  // namespace

Family storage_operators() {
  return {
      {.type = "DEQUANTIZE",
       .configure = configure_dequantize,
       .lower = lower_as_input,
       .quantization = {.recoding = Recoding::Dequantize}},
      {.type = "QUANTIZE",
       .configure = configure_quantize,
       .lower = lower_as_input,
       .quantization = {.recoding = Recoding::Quantize}},
      {.type = "DENSIFY",
       .configure = configure_like_input,
       .lower = lower_as_input,
       .quantization = {.recoding = Recoding::Densify, .tie = Tie{}}},
  };
}

}  // namespace circlet
