#include <array>

#include "ops/layout.h"
#include "ops/registry.h"
#include "primitives/binary.h"
#include "primitives/constant.h"
#include "primitives/movement.h"

namespace circlet {
namespace {

Margins paddings_of(const Op& op) { return margins_operand(op, 1, op.input(0).rank()); }

void configure_pad(Op& op) {
  const Operand x = op.input(0);
  require_same_type(op.output(), x);
  if (op.has_input(2)) require_scalar_like(op, 2, x);
  const auto [before, after] = paddings_of(op);
  Shape shape = x.shape;
  for (int axis = 0; axis < x.rank(); ++axis) shape[axis] += before[axis] + after[axis];
  op.set_shape(shape);
}

void lower_pad(Lowering& op) {
  const auto [before, after] = paddings_of(op);
  const Value x = op.value(0);
  const Value fill = op.optional_value(2);
  if (!fill || (fill.is_constant() && fill.is_real())) {
    op.set(pad(x, before, after, fill ? op.folded(fill)[0] : 0));
    return;
  }
  const Value in_margin = pad(zeros(op.graph(), x.shape()), before, after, 1);
  op.set(select(in_margin, reshape(fill, {}), pad(x, before, after)));
}

// How many elements at the edge the mirror leaves out: 1 for REFLECT, and 0 for SYMMETRIC.
Index skipped_edge(const Op& op) {
  const Index mode = op.options().integer("mode");
  require(mode == 0 || mode == 1, Code::BadOption, "mode is {}; expected REFLECT or SYMMETRIC", mode);
  return 1 - mode;
}

void configure_mirror_pad(Op& op) {
  const Index skipped = skipped_edge(op);
  configure_pad(op);
  const auto [before, after] = paddings_of(op);
  const Shape& shape = op.input(0).shape;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const Index widest = std::max(before[axis], after[axis]);
    const Index room = std::max<Index>(shape[axis] - skipped, 0);
    require(widest <= room, Code::ShapeMismatch, "a padding of axis {} is {}; expected {} at most, as its size is {}",
            axis, widest, room, shape[axis]);
  }
}

void lower_mirror_pad(Lowering& op) {
  const Index skipped = skipped_edge(op);
  const auto [before, after] = paddings_of(op);
  Value x = op.value(0);
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Strided whole = Strided::whole(x.shape());
    const Value front = view(x, whole.sliced(axis, before[axis] - 1 + skipped, before[axis], -1));
    const Value back = view(x, whole.sliced(axis, x.shape()[axis] - 1 - skipped, after[axis], -1));
    if (before[axis] + after[axis] > 0) x = concatenate(std::array{front, x, back}, axis);
  }
  op.set(x);
}

}  // namespace

Family padding_operators() {
  return {
      {.type = "PAD",
       .inputs = {2, 3},
       .configure = configure_pad,
       .lower = lower_pad,
       .quantization = {.tie = Tie{},
                        .int8 = IntegerKernel{.version = 2},
                        .int16 = IntegerKernel{.version = 3, .release = "2.4.0"}},
       .on_complex = OnComplex::ByParts},
      {.type = "PADV2",
       .inputs = {2, 3},
       .configure = configure_pad,
       .lower = lower_pad,
       .quantization = {.tie = Tie{.inputs = {0, 2}},
                        .int8 = IntegerKernel{.version = 2},
                        .int16 = IntegerKernel{.version = 3, .release = "2.4.0"}},
       .on_complex = OnComplex::ByParts},
      {.type = "MIRROR_PAD",
       .inputs = 2,
       .options = "MirrorPadOptions",
       .configure = configure_mirror_pad,
       .lower = lower_mirror_pad,
       .quantization = {.tie = Tie{}, .int8 = IntegerKernel{.version = 2, .release = "2.3.0"}},
       .on_complex = OnComplex::ByParts},
  };
}

}  // namespace circlet
