// Operators that read or replace a box within a tensor.
#include <algorithm>
#include <array>

#include "ops/layout.h"
#include "ops/registry.h"
#include "primitives/binary.h"
#include "primitives/constant.h"
#include "primitives/gather.h"
#include "primitives/movement.h"
#include "primitives/tabulate.h"

namespace circlet {
namespace {

// Inputs: the tensor, begin and size. Where no size is -1, the begin may be computed.
void configure_slice(Op& op) {
  const Operand x = op.input(0);
  require_same_type(op.output(), x);
  require_index_vector(op, 1, x.rank());
  require_index_vector(op, 2, x.rank());
  Shape shape = op.constant(2);
  const Shape begin = std::ranges::count(shape, -1) > 0 ? op.constant(1) : op.try_constant(1).value_or(Shape(x.rank()));
  for (int axis = 0; axis < x.rank(); ++axis) {
    require(begin[axis] >= 0 && shape[axis] >= -1, Code::BadOption,
            "axis {} has begin {} and size {}; expected 0 or more, or a size of -1", axis, begin[axis], shape[axis]);
    const Index room = x.shape[axis] - begin[axis];
    require(room >= 0 && shape[axis] <= room, Code::ShapeMismatch,
            "begin {} and size {} reach past axis {}, whose size is {}", begin[axis], shape[axis], axis, x.shape[axis]);
    if (shape[axis] == -1) shape[axis] = room;
  }
  op.set_shape(shape);
}

void lower_slice(Lowering& op) {
  const Shape& shape = op.output_shape();
  Value x = op.value(0);
  if (const std::optional<Shape> begin = op.try_constant(1)) {
    Strided window = Strided::whole(x.shape());
    for (int axis = 0; axis < x.rank(); ++axis) window = window.sliced(axis, (*begin)[axis], shape[axis]);
    op.set(view(x, window));
    return;
  }
  for (int axis = 0; axis < x.rank(); ++axis) {
    x = gather(x, slice(op.value(1), 0, axis, 1) + iota(op.graph(), shape[axis]), axis);
  }
  op.set(x);
}

// One entry of a STRIDED_SLICE, like one between the commas of x[1:, ..., None, 2].
struct Subscript {
  Index begin = 0, end = 0, step = 1;
  bool from_edge = false, to_edge = false, end_is_offset = false;
  bool is_ellipsis = false, is_new_axis = false, shrinks = false;

  bool takes_axis() const { return !is_ellipsis && !is_new_axis; }

  // A position as Python reads it: from the end if it is negative, and at most one step outside the axis.
  Index placed(Index position, Index size) const {
    if (position < 0) position += size;
    return step > 0 ? std::clamp<Index>(position, 0, size) : std::clamp<Index>(position, -1, size - 1);
  }

  Index first(Index size) const {
    if (from_edge) return step > 0 ? 0 : size - 1;
    return placed(begin, size);
  }

  Index count(Index size) const {
    const Index edge = step > 0 ? size : -1;
    const Index stop = to_edge ? edge : placed(end_is_offset ? first(size) + end : end, size);
    const Index distance = step > 0 ? stop - first(size) : first(size) - stop;
    return distance > 0 ? (distance - 1) / std::abs(step) + 1 : 0;
  }
};

std::vector<Subscript> subscripts_of(const Op& op) {
  require_rank(op.input(1), 1);
  const Index count = op.input(1).count();
  for (const int position : {1, 2, 3}) require_index_vector(op, position, count);
  require(count <= 32, Code::BadOption, "it has {} subscripts; expected 32 at most, one for each bit of a mask", count);
  const std::array operands{op.constant(1), op.constant(2), op.constant(3)};
  std::vector<Subscript> subscripts;
  for (int i = 0; i < count; ++i) {
    const auto masked = [&](std::string_view mask) { return (op.options().integer(mask) >> i & 1) != 0; };
    // Larger numbers would pick the same elements, but could overflow.
    const auto number = [&](int operand) {
      return std::clamp(operands[operand][i], -2 * limits::tensor_elements, 2 * limits::tensor_elements);
    };
    subscripts.push_back({number(0), number(1), number(2), masked("begin_mask"), masked("end_mask"),
                          op.options().flag("offset"), masked("ellipsis_mask"), masked("new_axis_mask"),
                          masked("shrink_axis_mask")});
  }
  const auto ellipses = std::ranges::count_if(subscripts, &Subscript::is_ellipsis);
  require(ellipses <= 1, Code::BadOption, "ellipsis_mask has {} bits set; expected one at most", ellipses);
  if (ellipses == 0) subscripts.push_back({.is_ellipsis = true});
  return subscripts;
}

struct StridedSlice {
  Strided window;  // with the input's rank
  Shape shape;
};

StridedSlice strided_slice_of(const Op& op) {
  const Operand x = op.input(0);
  const std::vector<Subscript> subscripts = subscripts_of(op);
  const auto taken = static_cast<int>(std::ranges::count_if(subscripts, &Subscript::takes_axis));
  if (taken > x.rank()) require_rank(x, taken);
  StridedSlice result{Strided::whole(x.shape), {}};
  int axis = 0;
  for (const Subscript& subscript : subscripts) {
    if (subscript.is_ellipsis) {
      for (int skipped = taken; skipped < x.rank(); ++skipped) result.shape.push_back(x.shape[axis++]);
      continue;
    }
    if (subscript.is_new_axis) {
      result.shape.push_back(1);
      continue;
    }
    const Index size = x.shape[axis];
    require(subscript.step != 0, Code::BadOption, "the stride of axis {} is 0; expected any other number", axis);
    if (subscript.shrinks) {
      const Index index = subscript.from_edge ? 0 : subscript.begin;
      require(index >= -size && index < size, Code::ShapeMismatch, "the index {} is outside axis {}, whose size is {}",
              index, axis, size);
    } else {
      result.shape.push_back(subscript.count(size));
    }
    const Index count = subscript.shrinks ? 1 : subscript.count(size);
    result.window = result.window.sliced(axis++, subscript.first(size), count, subscript.step);
  }
  return result;
}

void configure_strided_slice(Op& op) {
  require_same_type(op.output(), op.input(0));
  op.set_shape(strided_slice_of(op).shape);
}

void lower_strided_slice(Lowering& op) { op.set(view(op.value(0), strided_slice_of(op).window)); }

// Inputs: the tensor, the update, and its start, which is moved so that the update fits.
void configure_update_slice(Op& op) {
  const Operand x = op.input(0);
  const Operand update = op.input(1);
  configure_like_input(op);
  require_same_type(update, x);
  require_rank(update, x.rank());
  require_index_vector(op, 2, x.rank());
  if (!std::ranges::equal(update.shape, x.shape, std::less_equal{})) {
    fail(Code::ShapeMismatch, "{} has shape {}, which does not fit into {}", update.label(), to_string(update.shape),
         to_string(x.shape));
  }
}

// Concatenations along the first axis are what view() sees through, so a loop that fills a list stays linear.
Value updated_at_constant(Value x, Value update, const Shape& start, int axis = 0) {
  if (x.shape() == update.shape()) return update;
  const Index size = x.shape()[axis];
  const Index length = update.shape()[axis];
  const Index first = std::clamp<Index>(start[axis], 0, size - length);
  if (axes_of(x.shape(), axis + 1) != axes_of(update.shape(), axis + 1)) {
    update = updated_at_constant(slice(x, axis, first, length), update, start, axis + 1);
  }
  const Index end = first + length;
  return concatenate(std::array{slice(x, axis, 0, first), update, slice(x, axis, end, size - end)}, axis);
}

Value updated_at_computed(Value x, Value update, Value start) {
  const auto within = [](Value index, Index last) {
    return minimum(maximum(index, scalar(index, 0)), scalar(index, static_cast<double>(last)));
  };
  Value inside;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Index size = x.shape()[axis];
    const Index length = update.shape()[axis];
    if (length == size) continue;
    const Value source = iota(*x.graph, size) - within(slice(start, 0, axis, 1), size - length);
    const Value nearest = within(source, length - 1);
    const Value inside_axis = along_axis(equal(source, nearest), axis, x.rank());
    inside = inside ? inside * inside_axis : inside_axis;
    update = gather(update, nearest, axis);
  }
  return inside ? select(inside, update, x) : update;
}

void lower_update_slice(Lowering& op) {
  const Value x = op.value(0);
  const Value update = op.value(1);
  if (update.count() == 0) {
    op.set(x);
    return;
  }
  const std::optional<Shape> start = op.try_constant(2);
  op.set(start ? updated_at_constant(x, update, *start) : updated_at_computed(x, update, op.value(2)));
}

}  // namespace

Family slicing_operators() {
  return {
      {.type = "SLICE",
       .inputs = 3,
       .configure = configure_slice,
       .lower = lower_slice,
       .quantization = {.tie = Tie{},
                        .int8 = IntegerKernel{.version = 2},
                        .int16 = IntegerKernel{.version = 4, .release = "2.4.0"}},
       .on_complex = OnComplex::ByParts},
      {.type = "STRIDED_SLICE",
       .inputs = 4,
       .configure = configure_strided_slice,
       .lower = lower_strided_slice,
       .limits = "Begin, end and strides must not depend on the data.",
       .quantization = {.tie = Tie{},
                        .int8 = IntegerKernel{.version = 2},
                        .int16 = IntegerKernel{.version = 2, .release = "2.3.0"}},
       .on_complex = OnComplex::ByParts},
      {.type = "DYNAMIC_UPDATE_SLICE",
       .inputs = 3,
       .configure = configure_update_slice,
       .lower = lower_update_slice,
       .quantization = {.tie = Tie{.inputs = {0, 1}}},
       .on_complex = OnComplex::ByParts},
  };
}

}  // namespace circlet
