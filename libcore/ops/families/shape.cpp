// Operators that change or report a shape, and move no data.
#include <algorithm>

#include "ops/checks.h"
#include "ops/registry.h"

namespace circlet {
namespace {

// As in TFLite, a shape operand wins if it is a vector. Old converters wrote a scalar's shape as [0] in the options.
Shape requested_shape(const Op& op) {
  if (op.has_input(1) && op.input(1).rank() == 1) {
    require_index_type(op.input(1));
    return op.constant(1);
  }
  const Shape shape = op.options().integers("new_shape");
  return shape == Shape{0} && op.input(0).count() == 1 ? Shape{} : shape;
}

void configure_reshape(Op& op) {
  const Operand x = op.input(0);
  require_same_type(op.output(), x);
  const Shape requested = requested_shape(op);
  if (std::ranges::count(requested, -1) > 1 || std::ranges::any_of(requested, [](Index size) { return size < -1; })) {
    fail(Code::BadOption, "the new shape is {}; expected sizes and one -1 at most", to_string(requested));
  }
  Shape shape = requested;
  if (const auto free = std::ranges::find(shape, -1); free != shape.end()) {
    // Zeros are left out on both sides, so that an empty tensor keeps its other sizes.
    Shape have = x.shape;
    Shape given = shape;
    std::erase(given, -1);
    if (std::erase(given, 0) > 0) std::erase(have, 0);
    *free = element_count(have) / element_count(given);
  }
  if (element_count(shape) != x.count()) {
    fail(Code::ShapeMismatch, "{} has shape {}, whose {} elements do not make the shape {}", x.label(),
         to_string(x.shape), x.count(), to_string(requested));
  }
  op.set_shape(shape);
}

void lower_as_input(Lowering& op) { op.set(op.value(0)); }

}  // namespace

Family shape_operators() {
  return {{.type = "RESHAPE", .inputs = {1, 2}, .configure = configure_reshape, .lower = lower_as_input}};
}

}  // namespace circlet
