// TFLite's post-processing for detectors with anchors: it decodes their boxes, and picks the best that do not overlap.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "format/flatbuffer/custom_options.h"
#include "ops/checks.h"
#include "ops/registry.h"
#include "primitives/binary.h"
#include "primitives/constant.h"
#include "primitives/gather.h"
#include "primitives/movement.h"
#include "primitives/ranking.h"
#include "primitives/reduction.h"
#include "primitives/suppression.h"
#include "primitives/unary.h"

namespace circlet {
namespace {

Options read_detection_options(const Bytes& bytes) {
  return read_flex_options(bytes, {{"max_detections"},
                                   {"max_classes_per_detection"},
                                   {"detections_per_class"},
                                   {"use_regular_nms"},
                                   {"num_classes"},
                                   {"nms_score_threshold", FlexField::Real},
                                   {"nms_iou_threshold", FlexField::Real},
                                   {"y_scale", FlexField::Real},
                                   {"x_scale", FlexField::Real},
                                   {"h_scale", FlexField::Real},
                                   {"w_scale", FlexField::Real}});
}

// What the four numbers of an encoded box were multiplied by.
constexpr std::array box_scale_options{"y_scale", "x_scale", "h_scale", "w_scale"};

Index detections_per_class(const Op& op) { return op.options().integer("detections_per_class", 100); }

// Inputs: encoded boxes [1, anchors, 4 or more], scores [1, anchors, classes] that may start with a background class,
// and the anchors [anchors, 4]. Outputs: boxes, classes, scores, and the number of detections.
void configure_detection(Op& op) {
  const Operand boxes = op.input(0), scores = op.input(1), anchors = op.input(2);
  for (const Operand& operand : {boxes, scores, anchors}) require_real(operand);
  require_same_type(anchors, boxes);
  require_rank(boxes, 3);
  require_rank(scores, 3);
  require_rank(anchors, 2);

  const Index count = boxes.shape[1], classes = positive_option(op, "num_classes");
  require(count > 0 && count <= std::numeric_limits<std::int32_t>::max(), Code::ShapeMismatch,
          "it has {} boxes; expected 1 or more, within 32 bits", count);
  require_shape(boxes, {1, count, std::max<Index>(boxes.shape[2], 4)});
  require_shape(scores, {1, count, std::clamp(scores.shape[2], classes, classes + 1)});
  require_shape(anchors, {std::max(anchors.shape[0], count), 4});

  const double overlap = op.options().real("nms_iou_threshold");
  require(overlap > 0 && overlap <= 1, Code::BadOption, "nms_iou_threshold is {}; expected above 0, and at most 1",
          overlap);
  for (const char* name : box_scale_options) {
    const double scale = op.options().real(name);
    require(std::isfinite(scale) && scale != 0, Code::BadOption, "{} is {}; expected a finite number other than 0",
            name, scale);
  }
  require(!op.options().flag("use_regular_nms") || detections_per_class(op) > 0, Code::BadOption,
          "detections_per_class is {}; expected 1 or more", detections_per_class(op));

  const Index rows = positive_option(op, "max_detections") * positive_option(op, "max_classes_per_detection");
  op.set_shape({1, rows, 4}, 0);
  op.set_shape({1, rows}, 1);
  op.set_shape({1, rows}, 2);
  op.set_shape({1}, 3);
}

// [anchors, 4]: top, left, bottom and right. An anchor is a centre and a size, to which an encoded box is relative.
Value decoded_boxes(const Lowering& op) {
  const Shape& shape = op.input(0).shape;
  std::vector<float> scales(box_scale_options.size());
  std::ranges::transform(box_scale_options, scales.begin(),
                         [&](const char* name) { return static_cast<float>(op.options().real(name)); });
  const Value encoded =
      slice(reshape(op.value(0), {shape[1], shape[2]}), 1, 0, 4) / constant(op.graph(), std::move(scales), {4});
  const Value anchors = slice(op.value(2), 0, 0, shape[1]);
  const Value anchor_size = slice(anchors, 1, 2, 2);
  const Value centre = slice(encoded, 1, 0, 2) * anchor_size + slice(anchors, 1, 0, 2);
  const Value half_size = unary(kernels::Unary::Exp, slice(encoded, 1, 2, 2)) * affine(anchor_size, 0.5);
  return concatenate(std::array{centre - half_size, centre + half_size}, 1);
}

// Best first. Each is [detections, classes of a detection], but `anchors` and `is_found` have one column.
struct Detections {
  Value anchors, classes, scores;
  Value is_found;  // where not, the others are valid indexes but mean nothing
};

Value surviving_anchors(const Op& op, Value boxes, Value scores, Index most) {
  return suppression(boxes, scores, std::min(most, boxes.shape()[0]),
                     static_cast<float>(op.options().real("nms_score_threshold")),
                     static_cast<float>(op.options().real("nms_iou_threshold")));
}

// An anchor competes with its best score, whatever the class, and then reports its best classes.
Detections detect_across_classes(const Op& op, Value boxes, Value scores) {
  const Index anchors = scores.shape()[0], classes = scores.shape()[1];
  const Value best = reshape(reduce(kernels::Reduction::Maximum, scores, {anchors, 1}), {1, anchors});
  const Value taken = surviving_anchors(op, boxes, best, op.options().integer("max_detections"));
  const Index count = taken.count(), each = std::min(op.options().integer("max_classes_per_detection"), classes);

  const Value picked = reshape(maximum(taken, scalar(taken, 0)), {count, 1});
  const Value rows = reshape(gather(scores, picked, 0), {count, classes});
  const Value ranked = ranking(rows, each, Order::LargestFirst);
  return {picked, ranked, gather(rows, ranked, {.batch = count, .rows = classes, .picks = each}, {count, each}),
          reshape(less_equal(scalar(taken, 0), taken), {count, 1})};
}

// Each class is suppressed by itself, and the best of all that is left are kept. Of equal scores, the earlier
// class comes first.
Detections detect_within_classes(const Op& op, Value boxes, Value scores) {
  const Index anchors = scores.shape()[0], classes = scores.shape()[1], most = op.options().integer("max_detections");
  const Value by_class = transpose(scores, {1, 0});
  const Value taken = surviving_anchors(op, boxes, by_class, std::min(most, detections_per_class(op)));
  const Index each = taken.shape()[1], count = std::min(most, taken.count());

  const Value is_taken = less_equal(scalar(taken, 0), taken), picked = maximum(taken, scalar(taken, 0));
  const Value picked_scores =
      gather(by_class, picked, {.batch = classes, .rows = anchors, .picks = each}, taken.shape());
  const Value contest = select(is_taken, picked_scores, scalar(scores, NAN));
  const Value order = reshape(ranking(reshape(contest, {taken.count()}), count, Order::LargestFirst), {count, 1});
  const auto in_order = [&](Value x) { return gather(reshape(x, {x.count()}), order, 0); };
  const Value row = binary(kernels::Binary::FloorDivide, order, scalar(order, static_cast<double>(each)));
  return {in_order(picked), row, in_order(picked_scores), in_order(is_taken)};
}

void lower_detection(Lowering& op) {
  for (int position = 0; position < op.output_count(); ++position) {
    require(op.output(position).type() == TensorType::Float32, Code::UnsupportedOperator,
            "{} is declared as {}, and runtimes write FLOAT32", op.output(position).label(),
            to_string(op.output(position).type()));
  }
  const Shape& shape = op.input(1).shape;
  const Index classes = op.options().integer("num_classes"), rows = op.output_shape(1)[1];
  const Value scores = slice(reshape(op.value(1), {shape[1], shape[2]}), 1, shape[2] - classes, classes);
  const Value boxes = decoded_boxes(op);
  const bool is_regular = op.options().flag("use_regular_nms");
  const Detections found =
      is_regular ? detect_within_classes(op, boxes, scores) : detect_across_classes(op, boxes, scores);

  const Index count = found.classes.shape()[0], each = found.classes.shape()[1];
  const Index spacing = is_regular ? 1 : op.options().integer("max_classes_per_detection");
  // A detection's classes follow one another in `spacing` rows of the output. All that is left over is zero.
  const auto laid_out = [&](Value x, const Shape& given) {
    const Value kept = select(reshape(found.is_found, {count, 1, 1}), reshape(x, given), scalar(x, 0));
    return pad(broadcast_to(kept, {count, each, given[2]}), {0, 0, 0}, {rows / spacing - count, spacing - each, 0});
  };
  op.set(laid_out(gather(boxes, found.anchors, 0), {count, 1, 4}), 0);
  op.set(laid_out(convert(found.classes, Element::Real), {count, each, 1}), 1);
  op.set(laid_out(found.scores, {count, each, 1}), 2);
  op.set(sum(found.is_found, {1, 1}), 3);
}

}  // namespace

Family detection_operators() {
  return {
      {.type = "TFLite_Detection_PostProcess",
       .inputs = 3,
       .outputs = 4,
       .custom = {.read_options = read_detection_options},
       .configure = configure_detection,
       .lower = lower_detection,
       .post_processes = {0, 1},
       .limits = "Rows past the number of detections are zero."},
  };
}

}  // namespace circlet
