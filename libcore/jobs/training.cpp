#include "jobs/training.h"

#include "compile/training_graph.h"

namespace circlet {

Training::Training(const Model& model, const TrainSettings& settings, std::optional<Index> samples, const Warn& warn)
    : Training(prepare(model, settings.run, &settings.selection, warn), settings, samples, warn) {}

Training::Training(Prepared lowered, const TrainSettings& settings, std::optional<Index> samples, const Warn& warn)
    : prepared(std::move(lowered)) {
  Forward& forward = prepared.forward;
  losses = add_losses(forward, prepared.entry.outputs, prepared.target_kinds(), settings.run.loss);
  add_updates(forward, add_backward(prepared.model, forward, losses, warn), settings.optimizer, settings.clip_norm);
  if (prepared.data) samples = prepared.data->size();
  compiled = compile(prepared, settings.run, std::min(settings.batch_size, samples.value_or(settings.batch_size)),
                     settings.epochs > 1 ? samples : std::nullopt);
}

Plan Training::plan() const {
  Plan described = describe_plan(prepared.model, compiled.program, compiled.layout);
  described.budget_bytes = compiled.budget;
  described.savings = compiled.savings;
  described.estimated_slowdown = compiled.estimated_slowdown;
  return described;
}

}  // namespace circlet
