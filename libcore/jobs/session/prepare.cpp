#include "jobs/session/prepare.h"

#include <filesystem>
#include <utility>

#include "backends/cpu/cpu_backend.h"
#include "compile/keypoints.h"
#include "compile/lower_clip.h"
#include "compile/parameter_layout.h"
#include "compile/probabilities.h"
#include "compile/runnable.h"
#include "compile/scored_outputs.h"
#include "compile/streaming.h"
#include "data/files/port_files.h"
#include "data/find_classes.h"
#include "data/images/image_layout.h"
#include "data/sample_shapes.h"
#include "data/saturation.h"
#include "edit/adapters/attach.h"
#include "edit/data_metadata.h"
#include "edit/find_detector.h"
#include "jobs/session/add_objective.h"
#include "jobs/session/budget_errors.h"
#include "jobs/session/chosen_losses.h"
#include "jobs/session/text_workload.h"
#include "quantize/simulate/normalize.h"
#include "runtime/cpu_count.h"
#include "select/decoder_ties.h"
#include "select/split_constants.h"
#include "select/train_config.h"

namespace circlet {
namespace {

Forward lower_for_training(Workload& workload, Selection selection) {
  Model& model = workload.model;
  Entry& entry = workload.entry;
  normalize_quantization(model);
  // Over a clip, the layers that only later calls depend on train too.
  const bool takes_clips = workload.data && workload.data->holds_calls();
  if (takes_clips && (entry.inputs.size() != 1 || workload.samples_per_run() != 1)) {
    fail(Code::BadData, "training on recordings needs a streaming model with one input and a batch of 1; found {}",
         describe_ports(entry.inputs));
  }
  const bool streams = std::exchange(entry.streams, entry.streams || takes_clips);
  const std::vector<ConstantUse> uses = selectable_uses(workload, selection.rule);
  if (selection.train_config) {
    if (entry.subgraph != 0) fail(Code::BadTrainConfig, "a training config is for subgraph 0, not {}", entry.subgraph);
    selection.train = selectors_of(read_train_config(*selection.train_config, model), uses);
  }
  const bool is_decoder = entry.positions != 0;
  workload.selected = (is_decoder ? select_decoder_uses : select_uses)(model, entry.subgraph, uses, selection);
  if (has_adapters(model)) {
    workload.selected = adapter_uses(model, entry.subgraph, workload.selected);
    selection.tie_shared_constants = true;
  }
  const Model unsplit = model;
  const std::vector<TensorRef> trained = (is_decoder ? split_decoder_constants : split_constants)(
      model, workload.selected, selection.tie_shared_constants);
  TrainedUnits units;
  for (const ConstantUse& use : workload.selected) {
    if (use.trained_units) units[tensor_after_split(model, use)] = *use.trained_units;
  }
  entry.streams = streams;
  Forward forward = takes_clips ? lower_clip(model, entry, 1, trained, units) : lower(model, entry, trained, units);
  forward.sharers = find_sharers(unsplit, model, entry.subgraph, workload.selected, forward.scales);
  return forward;
}

// Null also for a detector that is to meet arrays of targets, which makes it a model like any other.
std::shared_ptr<const Detector> detector_for(const Model& model, const Entry& whole, const RunSettings& settings,
                                             Labelling labelling, bool meets_targets, const Warn& warn) {
  const bool plans_for_arrays =
      settings.data.empty() && (!settings.losses.empty() || (settings.loss && !kernels::classifies(*settings.loss)));
  if (meets_targets && !has_boxes(labelling) && (!settings.data.empty() || plans_for_arrays)) {
    refuse_box_settings(settings.detector);
    return nullptr;
  }
  if (std::optional<Detector> found = find_detector(model, whole, settings.detector, labelling, warn))
    return std::make_shared<Detector>(std::move(*found));
  // Any model predicts on a folder of pictures, whatever label files lie in it.
  std::error_code missing;
  if (labelling == Labelling::Boxes && (meets_targets || !std::filesystem::is_directory(*settings.data.path, missing)))
    refuse_boxes(model, whole);
  return nullptr;
}

// The other outputs have no target, so the layers that serve only them neither run nor can be selected.
void keep_only_points(Entry& entry, Index keypoints) {
  const auto output = find_points_output(entry.outputs, keypoints, fixed_batch(entry.inputs, entry.outputs));
  if (output) entry.outputs = {Port(entry.outputs[*output])};
}

// As PyTorch's segmenters have them.
bool has_classes_first(const Entry& entry) {
  if (entry.inputs.empty() || entry.outputs.empty() || entry.outputs[0].stands_for >= 0) return false;
  const Index batch = fixed_batch(entry.inputs, entry.outputs);
  const auto picture = image_layout(sample_shape(entry.inputs[0].shape, batch));
  const auto map = picture ? pixel_map_layout(sample_shape(entry.outputs[0].shape, batch), *picture) : std::nullopt;
  return map && map->channels_first && map->channels > 1;
}

// A position keeps a megabyte of a small decoder's activations, and products gain little from more rows than these.
std::optional<int> micro_batch_of(const Workload& workload, const RunSettings& settings) {
  constexpr Index enough_positions = 128;
  if (settings.micro_batch || !learns_text(workload)) return settings.micro_batch;
  return static_cast<int>(std::max<Index>(1, enough_positions / workload.entry.positions));
}

Compiled plan_for_cpu(Graph graph, const PlanRequest& request, bool is_language_model) try {
  return plan_program(make_program(std::move(graph), cpu::plan_target()), request, cpu::plan_target());
} catch (const OverBudget& refusal) {
  if (is_language_model) throw LanguageModelOverBudget(refusal);
  throw;
}

}  // namespace

Index Workload::samples_per_run() const {
  return data ? data->samples_per_run() : fixed_batch(entry.inputs, entry.outputs);
}

Workload Workload::with_model(Model other) const {
  return {std::move(other), entry, data, validation, {}, target_uses, picture_range, detector};
}

std::vector<TargetKind> Prepared::target_kinds() const {
  std::vector<TargetKind> kinds;
  for (int output = 0; output < std::ssize(entry.outputs); ++output) {
    const bool is_real = forward.graph[forward.outputs[output]].element == Element::Real;
    kinds.push_back(data ? data->target_kind(output) : is_real ? TargetKind::Values : TargetKind::None);
  }
  return kinds;
}

Plan Planned::plan() const {
  Plan described = describe_plan(model, compiled.program, compiled.layout);
  described.budget_bytes = compiled.budget;
  described.savings = compiled.savings;
  described.estimated_slowdown = compiled.estimated_slowdown;
  return described;
}

Prepared prepare(Model model, const RunSettings& settings, const Selection* selection, const Warn& warn,
                 const DataAim& aim) {
  model = with_adapters(std::move(model), settings.adapter);
  const bool meets_targets = selection != nullptr || (aim.purpose == DataPurpose::Evaluation && aim.reads_targets);
  if (!meets_targets) refuse_text(settings.data);
  if (const std::optional<Decoder> decoder = meets_targets ? decoder_to_score(model, settings) : std::nullopt) {
    return prepare(text_workload(std::move(model), *decoder, settings, aim, warn), selection);
  }
  Entry entry = choose_entry(model, settings.entry);
  require_runnable(model, entry);
  const Labelling labelling = labelling_of(settings.data);
  const std::shared_ptr<const Detector> detector = detector_for(model, entry, settings, labelling, meets_targets, warn);
  std::optional<Entry> raw;
  if (detector ? selection != nullptr : meets_targets) {
    if (detector || settings.entry.outputs.empty()) raw = ahead_of_post_processing(model, entry);
    entry = ahead_of_decisions(model, raw.value_or(entry));
  }
  if (selection != nullptr && !detector && labelling == Labelling::Keypoints)
    keep_only_points(entry, count_keypoints(settings.data));
  // Data may be given for every input, or for just those that a cut model reads.
  if (settings.data.inputs.size() < entry.inputs.size() && !settings.entry.outputs.empty())
    drop_unread_inputs(model, entry);

  const DataRequest request = with_remembered(settings.data, read_stored_metadata(model, entry, ignore_warning));
  // What can train in a streaming model depends on whether its data is clips.
  const bool selects_later = selection != nullptr && !settings.data.empty() && find_streaming_operator(model, entry);
  Prepared prepared =
      prepare({.model = std::move(model), .entry = with_input_shapes(std::move(entry), request), .detector = detector},
              selects_later ? nullptr : selection);
  if (meets_targets && labelling == Labelling::Masks && has_classes_first(prepared.entry)) {
    put_classes_last(prepared.entry, prepared.forward);
  }
  const LossOptions losses = chosen_losses(settings, prepared.entry.outputs);
  for (int output = 0; output < std::ssize(prepared.entry.outputs); ++output) {
    prepared.target_uses.push_back(target_use(prepared.output(output), losses.of(output).kind));
  }
  if (settings.data.empty() && aim.purpose == DataPurpose::Training) {
    warn_if_streaming(prepared.model, prepared.entry, warn);
    return prepared;
  }
  try {
    prepared.data = open_data(prepared, settings,
                              read_stored_metadata(prepared.model, prepared.entry, warn, detector.get()), aim, warn);
  } catch (const Error& error) {
    if (detector || !raw || error.code() != Code::BadData) throw;
    fail(Code::BadData,
         "{}. A detector takes labelled boxes as @data. With arrays it is trained and evaluated ahead of its "
         "post-processing, and takes a @target with a row for every anchor for each of {}",
         error.message(), describe_ports(raw->outputs));
  }
  if (!prepared.data->holds_calls()) warn_if_streaming(prepared.model, prepared.entry, warn);
  if (!settings.data.standardizes) check_input_saturation(*prepared.data, prepared.entry.inputs, warn);
  if (selects_later) return prepare(Workload(prepared), selection);
  return prepared;
}

Prepared prepare(Workload workload, const Selection* selection) {
  Forward forward =
      selection != nullptr ? lower_for_training(workload, *selection) : lower(workload.model, workload.entry);
  arrange_scored_outputs(workload.model, workload.entry, forward);
  adopt_fast_layouts(forward);
  for (std::size_t output = 0; output < forward.outputs.size(); ++output) {
    Port& port = workload.entry.outputs[output];
    port = with_real_pairs(port);
    port.shape = port.shape_signature = forward.graph[forward.outputs[output]].shape;
  }
  return {std::move(workload), std::move(forward)};
}

Entry with_input_shapes(Entry entry, const DataRequest& request) {
  for (Port& input : entry.inputs) input = with_real_pairs(input);
  const std::vector<Shape> shapes = input_shapes_from_data(request, entry.inputs);
  for (std::size_t input = 0; input < shapes.size(); ++input) entry.inputs[input].shape = shapes[input];
  return entry;
}

std::shared_ptr<const Dataset> open_data(const Workload& workload, const RunSettings& settings, StoredMetadata stored,
                                         const DataAim& aim, const Warn& warn) {
  const DataContext context{.stored = std::move(stored),
                            .reads_targets = aim.reads_targets,
                            .threads = settings.threads.value_or(usable_cpus()),
                            .progress = settings.decode_progress,
                            .warn = warn,
                            .target_uses = workload.target_uses,
                            .purpose = aim.purpose,
                            .keeps_state = find_streaming_operator(workload.model, workload.entry).has_value(),
                            .streams = workload.entry.streams,
                            .detector_classes = workload.detector ? workload.detector->classes : 0,
                            .cluster = settings.cluster};
  return std::make_shared<Dataset>(settings.data, workload.entry.inputs, workload.entry.outputs, context);
}

Planned compile(Prepared prepared, const RunSettings& settings, Index batch_size, std::optional<Index> repeated_samples,
                int processes) {
  const Index runs = (batch_size - 1) / prepared.samples_per_run() / processes + 1;
  const PlanRequest request{.runs_per_batch = runs,
                            .threads = settings.threads ? *settings.threads : usable_cpus(),
                            .micro_batch = micro_batch_of(prepared, settings),
                            .budget = settings.memory_budget,
                            .repeated_samples = prepared.samples_per_run() == 1 ? repeated_samples : std::nullopt,
                            .processes = processes};
  Compiled compiled = plan_for_cpu(std::move(prepared.forward.graph), request, learns_text(prepared));
  ForwardNodes& nodes = prepared.forward;
  Workload& workload = prepared;
  return {std::move(workload), std::move(nodes), std::move(compiled)};
}

}  // namespace circlet
