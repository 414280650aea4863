#include "jobs/train/new_predictors.h"

#include <algorithm>

#include "base/strided.h"
#include "compile/parameter_layout.h"
#include "compile/scored_outputs.h"
#include "data/class_numbers.h"
#include "edit/data_metadata.h"
#include "edit/detector_metadata.h"
#include "edit/find_detector.h"
#include "edit/logit_ranges.h"
#include "edit/operands.h"
#include "edit/replace_predictors.h"
#include "edit/rewriting.h"
#include "edit/tail.h"
#include "format/metadata/stale_metadata.h"
#include "format/metadata/stored_metadata.h"
#include "jobs/session/chosen_losses.h"
#include "jobs/train/wanted_classes.h"
#include "model/drop_unused.h"
#include "ops/operator.h"
#include "primitives/binary.h"
#include "primitives/constant.h"

namespace circlet {
namespace {

// A score of 1%: nearly all of a detector's places hold no object.
constexpr float rare_logit = -4.6F;
// He's. A segmenter has no rare score to keep, and from weights near zero its small classes take long to appear.
constexpr float segmenter_spread = 2.45F;
// A quantized model's logits start with the first range, or where they share theirs, with at least the second.
constexpr kernels::Extremes detector_logits{-10, 6}, segmenter_logits{-10, 10}, least_logits{-6, 3};

ClassTrace trace_detector(const Model& model, const Entry& ahead, const Detector& detector) {
  const int scores = ahead.outputs.at(detector.scores_output).tensor;
  const Shape& shape = model.subgraphs[ahead.subgraph].tensors[scores].shape;
  if (shape.size() < 2) fail(Code::NoHead, "the file gives the scores the shape {}", to_string(shape));
  const bool is_yolo = detector.kind == Detector::Kind::Yolo;
  const int axis = static_cast<int>(shape.size()) - (is_yolo && !detector.places_first ? 2 : 1);
  return trace_classes(model, ahead.subgraph, scores, {axis, shape[axis], is_yolo ? 4 : 0},
                       detector.first_class + detector.classes);
}

// Its channels come last or first; or it has only one, and no axis for that.
ClassTrace trace_segmenter(const Model& model, const Entry& ahead) {
  const int scores = ahead.outputs.at(0).tensor;
  const Shape& shape = model.subgraphs[ahead.subgraph].tensors[scores].shape;
  if (shape.size() < 3)
    fail(Code::NoHead, "the output has the shape {}; expected scores for each pixel", to_string(shape));
  const int last = static_cast<int>(shape.size()) - 1;
  const auto along = [&](int axis, Index classes) {
    return trace_classes(model, ahead.subgraph, scores, {axis, classes}, classes);
  };
  const int likely = shape.size() == 4 && shape[1] < std::min(shape[2], shape[3]) ? 1 : last;
  try {
    return along(likely, shape[likely]);
  } catch (const Error& error) {
    try {
      if (shape.size() == 3) return along(last, 1);
      return likely == last ? along(1, shape[1]) : along(last, shape[last]);
    } catch (const Error&) {
      throw error;  // NOLINT(misc-throw-by-value-catch-by-reference)
    }
  }
}

// Labels in arrays do not say that a model is a segmenter. It counts as one where a single head would not do.
std::optional<ClassTrace> trace_beyond_head(const Model& model, const Entry& ahead) try {
  const Subgraph& subgraph = model.subgraphs[ahead.subgraph];
  if (ahead.outputs.empty() || subgraph.tensors[ahead.outputs[0].tensor].shape.size() != 4 ||
      is_embedder(model, ahead)) {
    return std::nullopt;
  }
  ClassTrace trace = trace_segmenter(model, ahead);
  const bool is_head = head_units_axis(model, subgraph, subgraph.operators[trace.predictors[0].op]).has_value();
  return trace.predictors.size() == 1 && is_head ? std::nullopt : std::optional(std::move(trace));
} catch (const Error&) {
  return std::nullopt;
}

std::optional<ClassTrace> trace_of(const Workload& workload) {
  if (workload.detector) return trace_detector(workload.model, workload.entry, *workload.detector);
  if (workload.data && workload.data->labelling() == Labelling::Masks)
    return trace_segmenter(workload.model, workload.entry);
  return trace_beyond_head(workload.model, workload.entry);
}

// Numbers in the data are the model's own. So are those of masks, unless both sides have names.
Classes with_old_classes(Classes old, const Classes& found, bool matches_names) {
  if (!matches_names || found.names.empty()) {
    const Index count = std::max(old.count, found.count);
    return {count, with_every_class(old.names.empty() ? found.names : old.names, count)};
  }
  while (std::ssize(old.names) < old.count) old.names.push_back(std::to_string(old.names.size()));
  std::vector<std::string> names = with_added_classes(std::move(old.names), found.names);
  return {std::ssize(names), std::move(names)};
}

bool ends_in(const Model& model, const ClassTrace& trace, std::string_view type) {
  return std::ranges::any_of(
      trace.activations, [&](int op) { return model.type_of(model.subgraphs[trace.subgraph].operators[op]) == type; });
}

// Where classes compete, an added one starts just below the background, and so changes no answer.
std::vector<NewScore> added_scores(Index old, Index count, bool compete) {
  std::vector<NewScore> scores(count, {compete ? 0 : NewScore::fresh, rare_logit});
  for (Index kept = 0; kept < old; ++kept) scores[kept] = {kept};
  return scores;
}

void renew_detector(Model& model, const Entry& ahead, Detector detector, Classes classes, const TrainSettings& settings,
                    const Warn& warn) {
  const ClassTrace trace = trace_detector(model, ahead, detector);
  const bool is_described = is_described_detector(model, ahead, detector);
  if (settings.add_classes) {
    classes = with_old_classes({detector.classes, read_stored_metadata(model, ahead, warn, &detector).class_names},
                               classes, true);
  }
  require_few_classes(classes.count);
  const bool compete =
      detector.first_class == 1 && (detector.kind == Detector::Kind::Grid || ends_in(model, trace, "SOFTMAX"));
  std::vector<NewScore> scores = added_scores(settings.add_classes ? trace.classes : 0,
                                              detector.first_class + classes.count, compete && settings.add_classes);
  if (compete && !settings.add_classes) scores[0].offset = 0;
  replace_predictors(model, trace, scores, settings.seed);
  set_logit_ranges(model, trace, compete ? segmenter_logits : detector_logits, least_logits, settings.add_classes);
  if (!is_described) return;
  const bool is_post_processed = detector.kind == Detector::Kind::PostProcessed;
  drop_score_calibration(model, warn, is_post_processed ? std::max(detector.results[2], 0) : detector.scores_output);
  store_detector_names(model, detector, classes.names, warn);
  detector.classes = classes.count;
  store_detector(model, detector, warn);
}

// A pixel has one class of several.
void let_classes_compete(Model& model, const ClassTrace& trace) {
  Subgraph& subgraph = model.subgraphs[trace.subgraph];
  for (const int index : trace.activations) {
    Operator& op = subgraph.operators[index];
    const Tensor& result = subgraph.tensors[op.outputs[0]];
    const ClassAxis& place = trace.axes.at(op.outputs[0]);
    if (model.type_of(op) != "LOGISTIC" || place.axis + 1 != std::ssize(result.shape)) continue;
    op.code = builtin_code_for(model, "SOFTMAX", result.type);
    op.options = {"SoftmaxOptions", {{"beta", 1.0}}};
  }
  drop_unused_codes(model);
}

void renew_segmenter(Model& model, const Entry& ahead, const ClassTrace& trace, Classes classes,
                     const TrainSettings& settings, const Warn& warn) {
  const bool is_matte = trace.classes == 1;
  if (settings.add_classes) {
    Classes old{std::max<Index>(trace.classes, 2), read_stored_metadata(model, ahead, warn).class_names};
    const bool has_names = !old.names.empty();
    classes = with_old_classes(std::move(old), classes, has_names);
  }
  require_few_classes(classes.count);
  require_two_classes(classes.count, settings);
  const Index count = is_matte && classes.count == 2 ? 1 : classes.count;
  const Shape& shape = model.subgraphs[ahead.subgraph].tensors[ahead.outputs[0].tensor].shape;
  if (is_matte && count > 1 && shape[trace.axes.at(ahead.outputs[0].tensor).axis] > 1) {
    fail(Code::NoHead, "the output {} has no axis for {} classes; expected masks of two", to_string(shape), count);
  }
  std::vector<NewScore> scores(count, {.spread = segmenter_spread});
  if (settings.add_classes) scores = added_scores(trace.classes, count, !is_matte);
  // A matte's logit is that of its class against a background of 0.
  if (settings.add_classes && is_matte && count > 1)
    std::ranges::copy(std::array{NewScore{}, NewScore{0}}, scores.begin());
  replace_predictors(model, trace, scores, settings.seed);
  set_logit_ranges(model, trace, segmenter_logits, least_logits, settings.add_classes);
  if (is_matte && count > 1) let_classes_compete(model, trace);
  if (ahead.subgraph == 0) store_class_names(model, classes.names, warn);
}

// By score.
std::vector<bool> classes_in_data(const Workload& workload, Index scores) {
  std::vector<bool> present(scores);
  if (workload.detector) {
    for (Index sample = 0; sample < workload.data->size(); ++sample) {
      for (const LabelledObject& object : workload.data->objects(sample)) {
        present.at(workload.detector->first_class + object.class_index) = true;
      }
    }
    return present;
  }
  const std::vector<Index> counts = workload.data->class_counts(0);
  for (Index score = 1; score < std::min(scores, std::ssize(counts)); ++score) present[score] = counts[score] > 0;
  if (scores == 1) present[0] = true;
  return present;
}

}  // namespace

std::optional<Model> with_new_predictors(const Model& model, const Entry& whole, Labelling labelling,
                                         const TrainSettings& settings, const Warn& warn) {
  const auto classes_for = [&](const Entry& ahead) {
    return wanted_classes(settings, chosen_losses(settings.run, ahead.outputs).of(0).kind);
  };
  // Preparing the new model warns of the same.
  const std::optional<Detector> detector =
      find_detector(model, whole, settings.run.detector, labelling, ignore_warning);
  if (!detector && labelling == Labelling::Boxes) refuse_boxes(model, whole);
  Model renewed = model;
  declare_decoded_shapes(renewed);
  if (detector && (has_boxes(labelling) || settings.run.data.empty())) {
    const Entry ahead = ahead_of_post_processing(model, whole).value_or(whole);
    renew_detector(renewed, ahead, *detector, classes_for(ahead), settings, warn);
  } else {
    if (labelling == Labelling::Keypoints) return std::nullopt;
    const Entry ahead = ahead_of_decisions(model, whole);
    const std::optional<ClassTrace> trace =
        labelling == Labelling::Masks ? trace_segmenter(renewed, ahead) : trace_beyond_head(renewed, ahead);
    if (!trace) return std::nullopt;
    Classes classes = classes_for(ahead);
    if (classes.kind != Classes::Kind::OneOf) return std::nullopt;
    renew_segmenter(renewed, ahead, *trace, std::move(classes), settings, warn);
  }
  drop_memory_plans(renewed, warn);
  return renewed;
}

std::vector<int> class_predictors(const Workload& workload) {
  std::vector<int> operators;
  if (const std::optional<ClassTrace> trace = trace_of(workload)) {
    for (const Predictor& predictor : trace->predictors) operators.push_back(predictor.op);
  }
  return operators;
}

void hold_absent_classes(Prepared& prepared, std::span<NodeId> gradients) {
  const std::optional<ClassTrace> trace = prepared.data ? trace_of(prepared) : std::nullopt;
  if (!trace) return;
  const std::vector<bool> present = classes_in_data(prepared, trace->classes);
  const Subgraph& subgraph = prepared.model.subgraphs[trace->subgraph];
  const std::vector<int> sources = trained_sources(prepared.model, subgraph);
  Graph& graph = prepared.forward.graph;
  for (const Parameter& parameter : prepared.forward.parameters) {
    const auto reads = [&](const Predictor& layer, int position) {
      return position >= 0 &&
             parameter.tensor == TensorRef{trace->subgraph, sources[subgraph.operators[layer.op].inputs[position]]};
    };
    const auto predictor = std::ranges::find_if(
        trace->predictors, [&](const Predictor& layer) { return reads(layer, 1) || reads(layer, layer.bias); });
    if (predictor == trace->predictors.end()) continue;

    const ClassAxis& place = trace->axes.at(subgraph.operators[predictor->op].outputs[0]);
    const Shape& shape = subgraph.tensors[parameter.tensor.tensor].shape;
    const int axis = reads(*predictor, 1) ? predictor->units_axis : static_cast<int>(shape.size()) - 1;
    const UnitRange units = parameter.units.value_or(UnitRange{axis, 0, shape[axis]});
    const Index inner = dense_strides(shape)[axis];
    const Value gradient = graph.value(gradients[parameter.variable]);
    std::vector<float> stored(gradient.count()), mask(stored.size());
    for (Index element = 0; element < std::ssize(stored); ++element) {
      const Index score = place.class_at(units.first + element / inner % units.count);
      stored[element] = score >= 0 && score < trace->classes && present[score] ? 1 : 0;
    }
    from_file_layout(parameter, stored, mask);
    graph.work_on(graph[parameter.variable].place, true);
    gradients[parameter.variable] = (gradient * constant(graph, std::move(mask), Shape(gradient.shape()))).id;
  }
}

}  // namespace circlet
