#include "jobs/session/add_objective.h"

#include <algorithm>

#include "compile/detector_losses.h"
#include "compile/keypoints.h"
#include "compile/next_token_loss.h"
#include "data/sample_shapes.h"
#include "edit/detector_layers.h"
#include "edit/find_detector.h"
#include "edit/scaling_constants.h"

namespace circlet {
namespace {

// For a plan without data. Their rows take 24 bytes each.
constexpr Index assumed_objects = 100;

// The boxes and the scores ahead of any post-processing, which the entry may or may not include.
std::pair<NodeId, NodeId> raw_predictions(const Prepared& prepared) {
  const Detector& detector = *prepared.detector;
  const Model& model = prepared.model;
  for (const LoweredOperator& lowered : prepared.forward.operators) {
    const Operator& op = model.subgraphs[lowered.subgraph].operators[lowered.op];
    if (model.operator_codes[op.code].custom_code == post_processing_code)
      return {lowered.inputs[0], lowered.inputs[1]};
  }
  return {prepared.forward.outputs.at(detector.boxes_output), prepared.forward.outputs.at(detector.scores_output)};
}

Losses add_detector_objective(Prepared& prepared, const LossOptions& options) {
  if (options.label_smoothing > 0 || options.class_weights) {
    fail(Code::Usage, "{} does not apply to boxes",
         Message::naming(options.class_weights ? "class_weights" : "label_smoothing"));
  }
  if (!options.own.empty() || options.weight != 1)
    fail(Code::Usage, "with boxes, @loss takes no output's name and no weight");
  Graph& graph = prepared.forward.graph;
  const auto [boxes, scores] = raw_predictions(prepared);
  Index most_objects = prepared.data ? prepared.data->most_objects() : assumed_objects;
  if (prepared.validation) most_objects = std::max(most_objects, prepared.validation->most_objects());
  return add_detector_losses(*prepared.detector, graph.value(boxes), graph.value(scores),
                             {most_objects, matches_by_position(*prepared.detector), options.kind});
}

Losses add_keypoint_objective(Prepared& prepared, const LossOptions& options) {
  if (options.kind || options.label_smoothing > 0 || options.class_weights) {
    fail(Code::Usage, "{} does not apply to keypoints, whose loss is their distance",
         Message::naming(options.kind            ? "loss"
                         : options.class_weights ? "class_weights"
                                                 : "label_smoothing"));
  }
  const Index keypoints = prepared.data->keypoints(), samples = prepared.samples_per_run();
  if (prepared.validation && prepared.validation->keypoints() != keypoints) {
    fail(Code::BadData, "expected {} keypoints in the validation data, as in the training data, found {}", keypoints,
         prepared.validation->keypoints());
  }
  const Value output = prepared.output(require_points_output(prepared.entry.outputs, keypoints, samples));
  const ImageLayout input = image_layout(sample_shape(prepared.entry.inputs[0].shape, samples)).value();
  return {.objective = keypoint_objective(output, keypoints, input, samples), .name = "distance"};
}

}  // namespace

bool learns_points(const Workload& workload) { return workload.data && workload.data->keypoints() > 0; }

bool learns_text(const Workload& workload) { return workload.entry.positions > 0; }

bool learns_boxes(const Workload& workload) {
  return workload.detector && (!workload.data || workload.data->labelling() == Labelling::Boxes);
}

Losses add_objective(Prepared& prepared, const LossOptions& options) {
  if (learns_text(prepared)) {
    return {.objective = next_token_loss(prepared.output(0), options.label_smoothing),
            .first_kind = kernels::Loss::CrossEntropy,
            .accuracy_output = 0};
  }
  if (learns_boxes(prepared)) return add_detector_objective(prepared, options);
  if (learns_points(prepared)) return add_keypoint_objective(prepared, options);
  LossOptions settled = options;
  if (prepared.data && prepared.data->signals().reconstructs) {
    if (const auto kind = options.of(0).kind; kind && kernels::classifies(*kind))
      fail(Code::Usage, "an autoencoder's error is a distance, so @loss has to be one too: leave it out for mse");
    if (!settled.kind) settled.kind = kernels::Loss::MeanSquaredError;
    if (settled.own.contains(0) && !settled.own[0].kind) settled.own[0].kind = settled.kind;
  }
  return add_losses(prepared.forward, prepared.entry.outputs, prepared.target_kinds(), settled,
                    value_factors_of(prepared.model, prepared.entry));
}

std::vector<ConstantUse> selectable_uses(const Workload& workload, ParameterRule rule) {
  std::vector<ConstantUse> uses = needed_constant_uses(workload.model, workload.entry, rule);
  if (!learns_boxes(workload) || workload.detector->kind != Detector::Kind::Yolo) return uses;
  const std::vector<int> decoding = find_detector_layers(workload.model, workload.entry).decoding;
  std::erase_if(uses, [&](const ConstantUse& use) { return std::ranges::binary_search(decoding, use.entry_op); });
  return uses;
}

}  // namespace circlet
