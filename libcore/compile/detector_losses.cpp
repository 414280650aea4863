#include "compile/detector_losses.h"

#include <array>
#include <utility>

#include "compile/logistic_inputs.h"
#include "compile/probabilities.h"
#include "data/files/labelling.h"
#include "primitives/binary.h"
#include "primitives/constant.h"
#include "primitives/detection.h"
#include "primitives/exchange.h"
#include "primitives/movement.h"
#include "primitives/slot_names.h"

namespace circlet {
namespace {

constexpr Index hard_negatives_per_positive = 3;
constexpr float weight_of_object_cell = 20;
constexpr float weight_of_yolo_boxes = 7.5F, weight_of_yolo_scores = 0.5F;

Value objects_target(Value output, const DetectorTargets& targets) {
  return model_target(*output.graph, {0, target_part::objects},
                      {output.shape()[0], targets.most_objects, target_part::object_numbers});
}

Value anchors_constant(Graph& graph, const std::vector<Anchor>& anchors) {
  if (anchors.empty()) return {};
  std::vector<float> numbers;
  for (const Anchor& anchor : anchors) numbers.insert(numbers.end(), {anchor.y, anchor.x, anchor.height, anchor.width});
  return constant(graph, std::move(numbers), {std::ssize(anchors), 4});
}

// As [batch, places, numbers]. The detector was read from the file's shapes, which other input shapes outdate.
Value by_place(Value output, Index places, Index least_numbers) {
  if (output.rank() < 3 || !output.is_real() || !output.per_sample() || output.shape().back() < least_numbers ||
      output.count() == 0 || output.count() != output.shape()[0] * places * output.shape().back()) {
    fail(Code::ShapeMismatch, "the detector gives {}; expected {} or more numbers for each of its {} places",
         to_string(output.shape()), least_numbers, places);
  }
  return reshape(output, {output.shape()[0], places, output.shape().back()});
}

Scalar term_of_loss(Value prediction, Value gradient) {
  return {std::string(metric::loss), Seed{prediction.id, gradient.id}};
}

void require_own_loss(const DetectorTargets& targets, kernels::Loss own, std::string_view what) {
  if (targets.score_loss.value_or(own) != own) fail(Code::Usage, "@loss does not apply to boxes here: {}", what);
}

Losses anchor_losses(const Detector& detector, Value boxes, Value scores, const DetectorTargets& targets) {
  using kernels::Loss;
  const Index places = std::ssize(detector.anchors);
  boxes = by_place(boxes, places, 4);
  scores = by_place(scores, places, detector.first_class + detector.classes);
  const bool is_softmax = own_cross_entropy(scores) == Loss::CrossEntropy && detector.first_class == 1;
  if (is_softmax) require_own_loss(targets, Loss::CrossEntropy, "scores from a SOFTMAX train with cross-entropy");
  const bool mines =
      is_softmax || targets.score_loss == Loss::CrossEntropy || targets.score_loss == Loss::BinaryCrossEntropy;
  if (!mines) require_own_loss(targets, Loss::Focal, "expected focal, or cross-entropy for hard negatives");

  // Nothing reads a sigmoid's score for the background.
  const Value logits = is_softmax ? logits_for(Loss::CrossEntropy, scores)
                                  : slice(ahead_of_logistics(scores), 2, detector.first_class, detector.classes);
  const Value objects = objects_target(scores, targets), anchors = anchors_constant(*scores.graph, detector.anchors);
  using Rule = prim::Matching::Rule;
  const Value matches = match_anchors(targets.by_position ? Rule::Position : Rule::Overlap, objects, anchors);
  const prim::ScoreLoss on_scores{.kind = is_softmax ? Loss::CrossEntropy
                                          : mines    ? Loss::BinaryCrossEntropy
                                                     : Loss::Focal,
                                  .has_background = is_softmax,
                                  .negatives_per_positive = mines ? hard_negatives_per_positive : 0};
  const prim::BoxLoss on_boxes{.scales = detector.scales,
                               .x_first = detector.order == BoxOrder::Xywh,
                               .is_linear = detector.size == BoxSize::Linear,
                               .at_object_size = targets.by_position};
  Losses losses;
  losses.objective = {term_of_loss(logits, score_loss(on_scores, logits, matches, objects)),
                      term_of_loss(boxes, box_loss(on_boxes, boxes, matches, objects, anchors))};
  losses.first_kind = on_scores.kind;
  losses.name = mines ? "hard-negative and smooth L1" : "focal and smooth L1";
  return losses;
}

Losses grid_losses(const Detector& detector, Value scores, const DetectorTargets& targets) {
  using kernels::Loss;
  const Index rows = scores.shape()[1], columns = scores.shape()[2];
  const Loss kind = own_cross_entropy(scores).value_or(Loss::CrossEntropy);
  require_own_loss(targets, kind, "a grid trains with its own cross-entropy");
  const Value logits = by_place(logits_for(kind, scores), rows * columns, 1 + detector.classes);
  const Value objects = objects_target(scores, targets);
  const prim::ScoreLoss term{
      .kind = kind, .has_background = true, .averages_places = true, .object_weight = weight_of_object_cell};
  Losses losses;
  losses.objective = {term_of_loss(logits, score_loss(term, logits, match_cells(objects, rows, columns), objects))};
  losses.first_kind = kind;
  losses.name = "weighted cross-entropy";
  return losses;
}

Losses yolo_losses(const Detector& detector, Value output, const DetectorTargets& targets) {
  constexpr kernels::Loss kind = kernels::Loss::BinaryCrossEntropy;
  require_own_loss(targets, kind, "YOLO trains with GIoU and binary-cross-entropy");
  Graph& graph = *output.graph;
  output = ahead_of_logistics(output);
  const auto numbers = [&](Index first, Index count) {
    const Strided whole = Strided::whole(output.shape());
    return view(output, (detector.places_first ? whole : whole.permuted({0, 2, 1})).sliced(2, first, count));
  };
  Value boxes = numbers(0, 4);
  if (const float width = detector.whole_width, height = detector.whole_height; width != 1 || height != 1) {
    boxes = boxes / constant(graph, std::vector{width, height, width, height}, {4});
  }
  if (!detector.anchors.empty()) boxes = by_place(boxes, std::ssize(detector.anchors), 4);
  const Value logits = numbers(4, detector.classes), objects = objects_target(output, targets);
  const Value matches = match_predictions(objects, boxes, logits, anchors_constant(graph, detector.anchors));
  Losses losses;
  losses.objective = {
      term_of_loss(logits, score_loss({.kind = kind, .weight = weight_of_yolo_scores}, logits, matches, objects)),
      term_of_loss(boxes, box_loss({.weight = weight_of_yolo_boxes}, boxes, matches, objects, {}))};
  losses.first_kind = kind;
  losses.name = "GIoU and binary cross-entropy";
  return losses;
}

}  // namespace

Losses add_detector_losses(const Detector& detector, Value boxes, Value scores, const DetectorTargets& targets) {
  scores.graph->work_on({scores.node().place.subgraph}, false);
  if (detector.kind == Detector::Kind::PostProcessed || detector.kind == Detector::Kind::Anchored) {
    return anchor_losses(detector, boxes, scores, targets);
  }
  const bool is_grid = detector.kind == Detector::Kind::Grid;
  const int axis = is_grid ? 3 : detector.places_first ? 2 : 1;
  if (scores.rank() != (is_grid ? 4 : 3) || scores.shape()[axis] != detector.classes + (is_grid ? 1 : 4)) {
    fail(Code::ShapeMismatch, "the detector gives {}; expected the shape that its file declares, for {} classes",
         to_string(scores.shape()), detector.classes);
  }
  return is_grid ? grid_losses(detector, scores, targets) : yolo_losses(detector, scores, targets);
}

}  // namespace circlet
