#include "jobs/c_export/c_training.h"

#include "compile/inward_gates.h"
#include "compile/lower_fixed.h"
#include "compile/parameter_layout.h"
#include "compile/scored_outputs.h"
#include "compile/streaming.h"
#include "compile/training_graph.h"
#include "jobs/export/device_state.h"
#include "jobs/session/add_objective.h"
#include "jobs/session/chosen_losses.h"
#include "jobs/session/trained_tensors.h"
#include "passes/fuse_formulas.h"

namespace circlet {
namespace {

void refuse_stream(const Model& model, const Entry& entry) {
  const std::optional<int> op = find_streaming_operator(model, entry);
  if (!op) return;
  fail(Code::StreamingModel,
       "{} reads state from earlier calls, so the model learns from whole recordings, which a call of exported C does "
       "not have; train it with circlet, and export it without training",
       operator_label(model, entry.subgraph, *op));
}

// Lowers again, with the file's scales, which a device keeps, and with the model's own outputs beside those that
// training scores. Gives the former's ports, with their shapes.
std::vector<Port> lower_for_device(Prepared& prepared, std::vector<Port> outputs) {
  const auto [trained, units] = trained_tensors_of(prepared.forward);
  Entry both = prepared.entry;
  both.outputs.insert(both.outputs.end(), outputs.begin(), outputs.end());
  Forward& forward = prepared.forward = lower_with_fixed_scales(prepared.model, both, trained, units);
  arrange_scored_outputs(prepared.model, both, forward);
  adopt_fast_layouts(forward);

  const std::span<const NodeId> values = std::span(forward.outputs).last(outputs.size());
  for (std::size_t position = 0; position < outputs.size(); ++position) {
    outputs[position] = with_real_pairs(outputs[position]);
    outputs[position].shape = forward.graph[values[position]].shape;
  }
  add_c_outputs(prepared, outputs, values);
  forward.outputs.resize(prepared.entry.outputs.size());
  return outputs;
}

LossOptions device_loss_options(const Prepared& prepared, const TrainSettings& settings) {
  if (settings.class_weights.balanced)
    fail(Code::Usage, "exported C has no data whose classes it could count: give @class_weights a number for each");
  LossOptions options = chosen_losses(settings.run, prepared.entry.outputs);
  options.label_smoothing = settings.label_smoothing;
  if (settings.class_weights.any()) options.class_weights = [&](int) { return settings.class_weights.given; };
  return options;
}

// Each gradient, times minus the rate, is the very change of its weights.
bool is_plain_descent(const TrainSettings& settings) {
  const kernels::UpdateRule& rule = settings.optimizer;
  return rule.optimizer == kernels::Optimizer::Sgd && rule.momentum == 0 && rule.weight_decay == 0 &&
         !settings.clip_norm && settings.batch_size == 1;
}

}  // namespace

CTraining compile_c_training(const Model& model, TrainSettings settings, const Warn& warn) {
  settings.run.data = {};
  const Entry whole = choose_entry(model, settings.run.entry);
  refuse_stream(model, whole);
  Prepared prepared = prepare(model, settings.run, &settings.selection, warn);
  if (learns_text(prepared)) fail(Code::Usage, "exported C does not train a language model; use `circlet train`");
  const FreeScales free_scales = prepared.forward.scales;
  std::vector<Port> outputs = lower_for_device(prepared, whole.outputs);
  const c::CBackend backend(prepared.entry.inputs, outputs);
  PlanTarget target = backend.plan_target();

  Forward& forward = prepared.forward;
  const Losses losses = add_objective(prepared, device_loss_options(prepared, settings));
  fuse_formulas(forward.graph, target);
  const std::vector<NodeId> gradients = add_backward(prepared.model, forward, losses.objective, warn);
  pass_gradients_inward(forward.graph, free_scales);
  if (is_plain_descent(settings)) {
    add_descents(forward, gradients);
  } else {
    add_updates(forward, gradients, settings.optimizer, settings.clip_norm);
  }

  const c::TrainingRule rule{settings.optimizer, settings.batch_size, prepared.samples_per_run(),
                             settings.sum_over_batch};
  const c::StateDescription description =
      describe_device_state(model, prepared, settings.selection, rule, forward.graph, forward.parameters);
  target.state_header_bytes = c::state_header_bytes(description);
  CProgram program = plan_c_program(
      std::move(prepared), std::move(outputs),
      {.runs_per_batch = rule.calls_per_step, .micro_batch = 1, .budget = settings.run.memory_budget}, target);

  const Layout& layout = program.compiled.layout;
  std::vector<Index> offsets;
  offsets.reserve(program.forward.parameters.size());
  for (const Parameter& parameter : program.forward.parameters) {
    const int buffer = layout.lifetimes.value_buffer[parameter.variable];
    offsets.push_back(buffer == no_buffer ? program.state_bytes : layout.offsets[buffer]);
  }
  c::StateLayout state = c::lay_out_state(description, offsets, program.state_bytes);
  program.state_bytes = state.bytes;
  return {std::move(program), rule, std::move(state)};
}

}  // namespace circlet
