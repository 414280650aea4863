// Operators that move blocks of an image's pixels into its channels or its batch, and back.
#include "ops/layout.h"
#include "ops/registry.h"
#include "primitives/movement.h"

namespace circlet {
namespace {

Index divided(Index size, Index by, std::string_view what) {
  require(size % by == 0, Code::ShapeMismatch, "{} is {}; expected a multiple of {}", what, size, by);
  return size / by;
}

// Reads x as `split`, whose axes it then reorders.
Value shuffled(Value x, const Shape& split, const Shape& order) {
  return x.count() == 0 ? x : view(x, Strided::whole(split).permuted(order));
}

Index checked_block_size(const Op& op) {
  require_same_type(op.output(), op.input(0));
  const Index block = positive_option(op, "block_size");
  require_rank(op.input(0), 4);
  return block;
}

void configure_space_to_depth(Op& op) {
  const Index block = checked_block_size(op);
  const Shape& in = op.input(0).shape;
  op.set_shape(
      {in[0], divided(in[1], block, "the height"), divided(in[2], block, "the width"), product(in[3], block * block)});
}

void lower_space_to_depth(Lowering& op) {
  const Index block = checked_block_size(op);
  const Shape& out = op.output_shape();
  op.set(shuffled(op.value(0), {out[0], out[1], block, out[2], out[3] / block}, {0, 1, 3, 2, 4}));
}

void configure_depth_to_space(Op& op) {
  const Index block = checked_block_size(op);
  const Shape& in = op.input(0).shape;
  op.set_shape(
      {in[0], product(in[1], block), product(in[2], block), divided(in[3], block * block, "the number of channels")});
}

void lower_depth_to_space(Lowering& op) {
  const Index block = checked_block_size(op);
  const Shape& in = op.input(0).shape;
  op.set(shuffled(op.value(0), {in[0], in[1], in[2], block, in[3] / block}, {0, 1, 3, 2, 4}));
}

// The block's size and the paddings or crops, for each axis of input 0: its batch and channels have 1 and 0.
struct Blocking {
  Shape block, before, after;
};

Blocking blocking_of(const Op& op) {
  const Operand x = op.input(0);
  require_same_type(op.output(), x);
  require_rank(x, 3, 4);
  require_index_vector(op, 1, x.rank() - 2);
  const Margins margins = margins_operand(op, 2, x.rank() - 2);
  const Shape block = op.constant(1);
  for (const Index size : block) require(size > 0, Code::BadOption, "a block's size is {}; expected 1 or more", size);
  const auto framed = [](const Shape& spatial, Index edge) { return joined(with_axis(spatial, 0, edge), {edge}); };
  return {framed(block, 1), framed(margins.before, 0), framed(margins.after, 0)};
}

// A sequence is an image of width 1.
Shape as_image(const Shape& shape) { return shape.size() == 3 ? with_axis(shape, 2, 1) : shape; }

void configure_space_to_batch(Op& op) {
  const auto [block, before, after] = blocking_of(op);
  Shape shape = op.input(0).shape;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    shape[axis] = divided(before[axis] + shape[axis] + after[axis], block[axis], "a padded size");
  }
  shape[0] = product(shape[0], element_count(block));
  op.set_shape(shape);
}

void lower_space_to_batch(Lowering& op) {
  const Blocking blocking = blocking_of(op);
  const Shape block = as_image(blocking.block);
  const Shape out = as_image(op.output_shape());
  op.set(shuffled(pad(op.value(0), blocking.before, blocking.after),
                  {op.input(0).shape[0], out[1], block[1], out[2], block[2], out[3]}, {2, 4, 0, 1, 3, 5}));
}

Shape uncropped_shape(const Op& op, const Shape& block) {
  Shape shape = op.input(0).shape;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) shape[axis] = product(shape[axis], block[axis]);
  shape[0] = divided(shape[0], element_count(block), "the batch");
  return shape;
}

void configure_batch_to_space(Op& op) {
  const auto [block, before, after] = blocking_of(op);
  Shape shape = uncropped_shape(op, block);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) shape[axis] -= before[axis] + after[axis];
  op.set_shape(shape);
}

void lower_batch_to_space(Lowering& op) {
  const Blocking blocking = blocking_of(op);
  const Shape block = as_image(blocking.block);
  const Shape in = as_image(op.input(0).shape);
  const Shape& out = op.output_shape();
  Value x = shuffled(op.value(0), {block[1], block[2], out[0], in[1], in[2], in[3]}, {2, 3, 0, 4, 1, 5});
  if (x.count() > 0) {
    Strided kept = Strided::whole(uncropped_shape(op, blocking.block));
    for (int axis = 0; axis < std::ssize(out); ++axis) kept = kept.sliced(axis, blocking.before[axis], out[axis]);
    x = view(x, kept);
  }
  op.set(x);
}

}  // namespace

Family space_blocks_operators() {
  return {
      {.type = "SPACE_TO_DEPTH",
       .options = "SpaceToDepthOptions",
       .configure = configure_space_to_depth,
       .lower = lower_space_to_depth,
       .quantization = {.tie = Tie{}, .int8 = IntegerKernel{.version = 2}}},
      {.type = "DEPTH_TO_SPACE",
       .options = "DepthToSpaceOptions",
       .configure = configure_depth_to_space,
       .lower = lower_depth_to_space,
       .quantization = {.tie = Tie{}, .int8 = IntegerKernel{.version = 2, .release = "2.5.0"}}},
      {.type = "SPACE_TO_BATCH_ND",
       .inputs = 3,
       .configure = configure_space_to_batch,
       .lower = lower_space_to_batch,
       .quantization = {.tie = Tie{}, .int8 = IntegerKernel{.version = 2}}},
      {.type = "BATCH_TO_SPACE_ND",
       .inputs = 3,
       .configure = configure_batch_to_space,
       .lower = lower_batch_to_space,
       .quantization = {.tie = Tie{}, .int8 = IntegerKernel{.version = 2}}},
  };
}

}  // namespace circlet
