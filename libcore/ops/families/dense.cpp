#include "ops/checks.h"
#include "ops/layer.h"
#include "ops/registry.h"
#include "primitives/matmul.h"

namespace circlet {
namespace {

// weights: [units, inputs]. Without keep_num_dims, the input is cut into rows of that many elements.
void configure_fully_connected(Op& op) {
  check_layer_types(op);
  require_rank(op.input(1), 2);
  const Operand x = op.input(0);
  const Index units = op.input(1).shape[0];
  const Index inputs = op.input(1).shape[1];
  check_bias_length(op, units);
  const bool keeps_rank = op.options().flag("keep_num_dims");
  if (keeps_rank) require_rank(x, 1, limits::rank);
  if (inputs == 0 || (keeps_rank ? x.shape.back() != inputs : x.count() % inputs != 0)) {
    fail(Code::ShapeMismatch, "{} has shape {}; the weights expect rows of {}", x.label(), to_string(x.shape), inputs);
  }
  Shape shape = keeps_rank ? x.shape : Shape{x.count() / inputs, 0};
  shape.back() = units;
  op.set_shape(shape);
  op.add_macs({x.count(), units});
}

void lower_fully_connected(Lowering& op) {
  require(op.options().integer("weights_format") == 0, Code::UnsupportedOperator, "shuffled weights cannot run");
  finish_layer(op, dense(op.value(0), op.value(1), op.output_shape()));
}

}  // namespace

Family dense_operators() {
  return {
      {.type = "FULLY_CONNECTED",
       .inputs = {2, 3},
       .configure = configure_fully_connected,
       .lower = lower_fully_connected,
       .parameters = {1, 2}},
  };
}

}  // namespace circlet
