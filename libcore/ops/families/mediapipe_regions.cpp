// MediaPipe's custom operators for attending to a region, such as an eye: they frame some landmarks, sample the frame
// from a feature map, and take what is found there back. A frame is a matrix [1, 4, 4], of which only the affine map of
// x and y counts.
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "format/flatbuffer/custom_options.h"
#include "ops/checks.h"
#include "ops/registry.h"
#include "primitives/binary.h"
#include "primitives/constant.h"
#include "primitives/gather.h"
#include "primitives/movement.h"
#include "primitives/reduction.h"
#include "primitives/tabulate.h"
#include "primitives/unary.h"

namespace circlet {
namespace {

Options read_region_options(const Bytes& bytes) {
  return read_flex_options(bytes, {{"output_height"},
                                   {"output_width"},
                                   {"left_rotation_idx"},
                                   {"right_rotation_idx"},
                                   {"subset_idxs", FlexField::Integers},
                                   {"target_rotation_radians", FlexField::Real},
                                   {"scale_x", FlexField::Real},
                                   {"scale_y", FlexField::Real}});
}

void check_region_operands(const Op& op, int rank) {
  for (int i = 0; i < op.input_count(); ++i) require_type(op.input(i), {TensorType::Float32});
  require_type(op.output(), {TensorType::Float32});
  require_rank(op.input(0), rank);
  require(op.input(0).shape[0] == 1 && op.input(0).count() > 0, Code::ShapeMismatch,
          "{} has shape {}; expected a batch of 1 that is not empty", op.input(0).label(),
          to_string(op.input(0).shape));
  if (op.has_input(1)) require_element_count(op.input(1), 16);
}

struct PlanePoints {
  Value x, y;
};

PlanePoints through_frame(Value frame, PlanePoints points) {
  const auto at = [&](Index element) { return slice(reshape(frame, {16}), 0, element, 1); };
  return {at(0) * points.x + at(1) * points.y + at(3), at(4) * points.x + at(5) * points.y + at(7)};
}

void configure_framing(Op& op) {
  check_region_operands(op, 3);
  for (const char* name : {"output_height", "output_width"}) positive_option(op, name);
  for (const char* name : {"scale_x", "scale_y"}) {
    require(op.options().real(name) > 0, Code::BadOption, "{} is {}; expected above 0", name, op.options().real(name));
  }
  Shape used = op.options().integers("subset_idxs");
  require(!used.empty(), Code::BadOption, "subset_idxs is empty; expected the landmarks to frame");
  used.insert(used.end(), {op.options().integer("left_rotation_idx"), op.options().integer("right_rotation_idx")});
  const Index landmarks = op.input(0).count() / 3;
  for (const Index landmark : used) {
    require(landmark >= 0 && landmark < landmarks, Code::ShapeMismatch,
            "its options name landmark {}; the input has {}", landmark, landmarks);
  }
  op.set_shape({1, 4, 4});
}

// The frame is turned so that the line from the left landmark to the right one has the target's angle in it. It is the
// box around the subset in that orientation, scaled about its centre, and maps the region's pixels to the landmarks'.
void lower_framing(Lowering& op) {
  const Options& options = op.options();
  const Value numbers = reshape(op.value(0), {op.input(0).count()});
  const auto landmarks = [&](Shape indexes) {
    for (Index& index : indexes) index *= 3;
    const Shape shape{std::ssize(indexes)};
    const Value first = constant(op.graph(), std::move(indexes), shape);
    return PlanePoints{gather(numbers, first, 0), gather(numbers, first + scalar(first, 1), 0)};
  };
  const PlanePoints left = landmarks({options.integer("left_rotation_idx")}),
                    right = landmarks({options.integer("right_rotation_idx")}),
                    subset = landmarks(options.integers("subset_idxs"));
  const Value angle = affine(binary(kernels::Binary::Atan2, right.y - left.y, right.x - left.x), 1,
                             -options.real("target_rotation_radians"));
  const Value cos = unary(kernels::Unary::Cos, angle), sin = unary(kernels::Unary::Sin, angle);

  // Along one of the frame's axes: where it starts, and the size of a pixel.
  const auto span = [&](Value along, const char* scale, const char* pixels) {
    const Value low = reduce(kernels::Reduction::Minimum, along, {1});
    const Value high = reduce(kernels::Reduction::Maximum, along, {1});
    const Value size = affine(high - low, options.real(scale));
    return std::pair(affine(low + high - size, 0.5), affine(size, 1 / static_cast<double>(options.integer(pixels))));
  };
  const auto [start_x, step_x] = span(cos * subset.x + sin * subset.y, "scale_x", "output_width");
  const auto [start_y, step_y] = span(cos * subset.y - sin * subset.x, "scale_y", "output_height");
  const Value zero = zeros(op.graph(), {1});
  op.set(concatenate(
      std::array{cos * step_x, -(sin * step_y), zero, cos * start_x - sin * start_y, sin * step_x, cos * step_y, zero,
                 sin * start_x + cos * start_y, constant(op.graph(), std::vector<float>{0, 0, 1, 0, 0, 0, 0, 1}, {8})},
      0));
}

void configure_frame_sampling(Op& op) {
  check_region_operands(op, 4);
  op.set_shape({1, positive_option(op, "output_height"), positive_option(op, "output_width"), op.input(0).shape[3]});
}

// Where bilinear samples fall along one axis. Each is [samples, 1].
struct SampledAxis {
  Value is_inside;
  Value before, after;  // the pixels on either side
  Value share;          // of the one after
};

SampledAxis sampled_axis(Value position, Index pixels) {
  const Value zero = scalar(position, 0), last = scalar(position, static_cast<double>(pixels - 1));
  const Value is_inside = less_equal(zero, position) * less_equal(position, last);
  const Value inside = select(is_inside, position, zero);
  const Value floor = unary(kernels::Unary::Floor, inside);
  return {is_inside, convert(floor, Element::Integer), convert(minimum(affine(floor, 1, 1), last), Element::Integer),
          inside - floor};
}

// The frame maps pixels' centres. A sample that falls outside the input is zero.
void lower_frame_sampling(Lowering& op) {
  const Shape& shape = op.input(0).shape;
  const Index width = op.output_shape()[2], samples = op.output_shape()[1] * width;
  const auto centres = [&](bool of_rows) {
    const auto centre = [=](Index i) { return static_cast<float>(of_rows ? i / width : i % width) + 0.5F; };
    return reshape(tabulate_reals(op.graph(), samples, centre), {samples, 1});
  };
  const PlanePoints at = through_frame(op.value(1), {centres(false), centres(true)});
  const SampledAxis rows = sampled_axis(affine(at.y, 1, -0.5), shape[1]);
  const SampledAxis columns = sampled_axis(affine(at.x, 1, -0.5), shape[2]);

  const Value pixels = reshape(op.value(0), {shape[1] * shape[2], shape[3]});
  const auto mixed = [](Value before, Value after, Value share) { return before + (after - before) * share; };
  const auto along_row = [&](Value row) {
    const Value first = row * scalar(row, static_cast<double>(shape[2]));
    const auto read = [&](Value column) { return gather(pixels, reshape(first + column, {samples}), 0); };
    const Value before = read(columns.before);
    return mixed(before, read(columns.after), columns.share);
  };
  const Value upper = along_row(rows.before);
  op.set(
      select(rows.is_inside * columns.is_inside, mixed(upper, along_row(rows.after), rows.share), scalar(pixels, 0)));
}

void configure_unframing(Op& op) {
  check_region_operands(op, 3);
  const Shape& shape = op.input(0).shape;
  require(shape[2] == 2 || shape[2] == 3, Code::ShapeMismatch, "a landmark has {} coordinates; expected 2 or 3",
          shape[2]);
  op.set_shape(shape);
}

// A third coordinate passes unchanged.
void lower_unframing(Lowering& op) {
  const Value landmarks = op.value(0);
  const PlanePoints moved = through_frame(op.value(1), {slice(landmarks, 2, 0, 1), slice(landmarks, 2, 1, 1)});
  std::vector<Value> coordinates{moved.x, moved.y};
  if (landmarks.shape()[2] == 3) coordinates.push_back(slice(landmarks, 2, 2, 1));
  op.set(concatenate(coordinates, 2));
}

}  // namespace

Family mediapipe_regions_operators() {
  return {
      {.type = "Landmarks2TransformMatrix",
       .custom = {.read_options = read_region_options, .version = 2},
       .configure = configure_framing,
       .lower = lower_framing,
       .limits = "Only version 2."},
      {.type = "TransformTensorBilinear",
       .inputs = 2,
       .custom = {.read_options = read_region_options, .version = 2},
       .configure = configure_frame_sampling,
       .lower = lower_frame_sampling,
       .limits = "Only version 2."},
      {.type = "TransformLandmarks",
       .inputs = 2,
       .custom = {.read_options = [](const Bytes& /*bytes*/) { return Options{}; }, .version = 2},
       .configure = configure_unframing,
       .lower = lower_unframing,
       .limits = "Only version 2."},
  };
}

}  // namespace circlet
