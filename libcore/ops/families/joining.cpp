#include "ops/checks.h"
#include "ops/fused_activation.h"
#include "ops/registry.h"
#include "primitives/movement.h"

namespace circlet {
namespace {

int concatenation_axis(const Op& op) { return axis_in(op.options().integer("axis"), op.input(0).rank()); }

void configure_concatenation(Op& op) {
  for (int i = 0; i < op.input_count(); ++i) require_same_type(op.input(i), op.input(0));
  require_same_type(op.output(), op.input(0));
  check_fused_activation(op);
  const int axis = concatenation_axis(op);
  Shape shape = op.input(0).shape;
  Index length = 0;
  for (int i = 0; i < op.input_count(); ++i) {
    require_rank(op.input(i), op.input(0).rank());
    length += shape[axis] = op.input(i).shape[axis];
    require_shape(op.input(i), shape);
  }
  shape[axis] = length;
  op.set_shape(shape);
}

void lower_concatenation(Lowering& op) { op.set(activated(op, concatenate(op.values(), concatenation_axis(op)))); }

}  // namespace

Family joining_operators() {
  return {
      {.type = "CONCATENATION",
       .inputs = {1, Arity::any},
       .options = "ConcatenationOptions",
       .configure = configure_concatenation,
       .lower = lower_concatenation},
  };
}

}  // namespace circlet
