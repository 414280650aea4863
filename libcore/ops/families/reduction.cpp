#include "primitives/reduction.h"

#include "ops/checks.h"
#include "ops/registry.h"

namespace circlet {
namespace {

// The input's shape with `reduced` on each axis that input 1 lists, in any order and perhaps twice.
Shape shape_with_reduced_axes(const Op& op, Index reduced) {
  Shape shape = op.input(0).shape;
  if (shape.empty()) return shape;
  for (const Index axis : op.constant(1)) shape[axis_in(axis, op.input(0).rank())] = reduced;
  return shape;
}

Shape kept_shape(const Op& op) { return shape_with_reduced_axes(op, 1); }

void configure_reduction(Op& op) {
  require_same_type(op.output(), op.input(0));
  require_index_type(op.input(1));
  Shape shape = shape_with_reduced_axes(op, op.options().flag("keep_dims") ? 1 : -1);
  std::erase(shape, -1);
  op.set_shape(shape);
}

}  // namespace

Family reduction_operators() {
  return {
      {.type = "MEAN",
       .inputs = 2,
       .configure = configure_reduction,
       .lower = [](Lowering& op) { op.set(mean(op.value(0), kept_shape(op))); }},
  };
}

}  // namespace circlet
