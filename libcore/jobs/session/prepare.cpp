#include "jobs/session/prepare.h"

#include "compile/parameter_layout.h"
#include "compile/probabilities.h"
#include "compile/runnable.h"
#include "compile/streaming.h"
#include "data/files/port_files.h"
#include "data/saturation.h"
#include "jobs/session/picture_range.h"
#include "jobs/session/remember.h"
#include "quantize/simulate/layer_biases.h"
#include "runtime/cpu_count.h"
#include "select/split_constants.h"
#include "select/train_config.h"

namespace circlet {
namespace {

Forward lower_for_training(Prepared& prepared, Selection selection) {
  Model& model = prepared.model;
  const Entry& entry = prepared.entry;
  imply_bias_scales(model);
  const std::vector<ConstantUse> uses = needed_constant_uses(model, entry);
  if (selection.train_config) {
    if (entry.subgraph != 0) fail(Code::BadTrainConfig, "a training config is for subgraph 0, not {}", entry.subgraph);
    selection.train = selectors_of(read_train_config(*selection.train_config, model), uses);
  }
  prepared.selected = select_uses(model, entry.subgraph, uses, selection);
  const Model unsplit = model;
  const std::vector<TensorRef> trained = split_constants(model, prepared.selected, selection.tie_shared_constants);
  TrainedUnits units;
  for (const ConstantUse& use : prepared.selected) {
    if (use.trained_units) units[tensor_after_split(model, use)] = *use.trained_units;
  }
  Forward forward = lower(model, entry, trained, units);
  forward.sharers = find_sharers(unsplit, model, entry.subgraph, prepared.selected, forward.scales);
  return forward;
}

Prepared lower_entry(const Model& model, const RunSettings& settings, const Selection* selection, const Warn& warn) {
  Prepared prepared{model, choose_entry(model, settings.entry)};
  Entry& entry = prepared.entry;
  require_runnable(model, entry);
  warn_if_streaming(model, entry, warn);
  // Data may be given for every input, or for just those that a cut model reads.
  if (settings.data.inputs.size() < entry.inputs.size() && !settings.entry.outputs.empty())
    drop_unread_inputs(model, entry);
  const std::vector<Shape> shapes = input_shapes_from_data(settings.data, entry.inputs);
  for (std::size_t input = 0; input < shapes.size(); ++input) entry.inputs[input].shape = shapes[input];

  prepared.forward = selection != nullptr ? lower_for_training(prepared, *selection) : lower(prepared.model, entry);
  adopt_fast_layouts(prepared.forward);
  for (std::size_t output = 0; output < entry.outputs.size(); ++output) {
    Port& port = entry.outputs[output];
    port.shape = port.shape_signature = prepared.forward.graph[prepared.forward.outputs[output]].shape;
    prepared.target_uses.push_back(
        target_use(prepared.forward.graph.value(prepared.forward.outputs[output]), settings.loss));
  }
  return prepared;
}

DataContext data_context(const Prepared& prepared, Remembered remembered, const RunSettings& settings,
                         DataPurpose purpose, bool reads_targets, const Warn& warn) {
  return {
      std::move(remembered), reads_targets, settings.threads.value_or(usable_cpus()), settings.decode_progress, warn,
      prepared.target_uses,  purpose};
}

void open_data(Prepared& prepared, const RunSettings& settings, DataPurpose purpose, bool reads_targets,
               const Warn& warn) {
  const DataContext context =
      data_context(prepared, recall(prepared.model, prepared.entry, warn), settings, purpose, reads_targets, warn);
  prepared.data = std::make_shared<Dataset>(settings.data, prepared.entry.inputs, prepared.entry.outputs, context);
  check_input_saturation(*prepared.data, prepared.entry.inputs, warn);
}

}  // namespace

std::vector<TargetKind> Prepared::target_kinds() const {
  std::vector<TargetKind> kinds;
  for (int output = 0; output < std::ssize(entry.outputs); ++output) {
    const bool is_real = forward.graph[forward.outputs[output]].element == Element::Real;
    kinds.push_back(data ? data->target_kind(output) : is_real ? TargetKind::Values : TargetKind::None);
  }
  return kinds;
}

Index Prepared::samples_per_run() const {
  return data ? data->samples_per_run() : fixed_batch(entry.inputs, entry.outputs);
}

Prepared prepare(const Model& model, const RunSettings& settings, const Selection* selection, const Warn& warn) {
  Prepared prepared = lower_entry(model, settings, selection, warn);
  if (!settings.data.empty()) open_data(prepared, settings, DataPurpose::Training, true, warn);
  return prepared;
}

Prepared prepare_to_run(const Model& model, const RunSettings& settings, bool reads_targets, const Warn& warn) {
  Prepared prepared = lower_entry(model, settings, nullptr, warn);
  open_data(prepared, settings, DataPurpose::Evaluation, reads_targets, warn);
  suit_pictures_to_run(prepared, settings);
  return prepared;
}

Prepared prepare_on(const Model& model, const Entry& entry, std::shared_ptr<const Dataset> data) {
  return {.model = model, .entry = entry, .forward = lower(model, entry), .data = std::move(data)};
}

void open_validation(Prepared& prepared, const TrainSettings& settings, const Warn& warn) {
  const Entry& entry = prepared.entry;
  DataRequest request = settings.validation;
  request.label = settings.run.data.label;
  request.preprocessing = prepared.picture_range ? steps_of(*prepared.picture_range) : settings.run.data.preprocessing;
  Remembered remembered = recall(prepared.model, entry, [](const Diagnostic&) {});
  remembered.class_names = prepared.data->class_names();
  if (!prepared.data->column_names().empty()) remembered.record.columns = prepared.data->column_names();
  prepared.validation = std::make_shared<Dataset>(
      request, entry.inputs, entry.outputs,
      data_context(prepared, std::move(remembered), settings.run, DataPurpose::Validation, true, warn));
  for (int output = 0; output < std::ssize(entry.outputs); ++output) {
    const auto has_target = [&](const Dataset& data) { return data.target_kind(output) != TargetKind::None; };
    if (has_target(*prepared.validation) != has_target(*prepared.data)) {
      fail(Code::BadData, "the output {} has a target in only one of the training and the validation data",
           describe_port(entry.outputs[output]));
    }
  }
}

Prepared prepare_again(const Model& model, const Prepared& first, const Selection& selection) {
  Prepared prepared{.model = model,
                    .entry = first.entry,
                    .data = first.data,
                    .validation = first.validation,
                    .target_uses = first.target_uses,
                    .picture_range = first.picture_range};
  prepared.forward = lower_for_training(prepared, selection);
  adopt_fast_layouts(prepared.forward);
  return prepared;
}

std::vector<ConstantUse> needed_constant_uses(const Model& model, const Entry& entry) {
  std::vector<ConstantUse> uses = find_constant_uses(model, entry.subgraph);
  const std::vector<bool> needed = needed_operators(model.subgraphs[entry.subgraph], tensors_of(entry.outputs));
  std::erase_if(uses, [&](const ConstantUse& use) { return !needed[use.entry_op]; });
  return uses;
}

Compiled compile(Prepared& prepared, const RunSettings& settings, Index batch_size,
                 std::optional<Index> repeated_samples, int processes) {
  const Index runs = (batch_size - 1) / prepared.samples_per_run() / processes + 1;
  const int threads = settings.threads ? *settings.threads : usable_cpus();
  return plan_program(schedule(std::move(prepared.forward.graph)),
                      {runs, threads, settings.micro_batch, settings.memory_budget,
                       prepared.samples_per_run() == 1 ? repeated_samples : std::nullopt, processes});
}

}  // namespace circlet
