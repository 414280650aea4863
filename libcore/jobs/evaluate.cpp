#include "jobs/evaluate.h"

#include <cmath>

#include "jobs/prepare.h"
#include "runtime/data_batch.h"

namespace circlet {

Evaluation evaluate(const Model& model, const RunSettings& settings, const Warn& warn) {
  if (!settings.data.may_have_targets())
    fail(Code::Usage, "evaluating needs data: pass --data, or --input and --target");
  Prepared prepared = prepare_to_run(model, settings, true, warn);
  const Dataset& data = *prepared.data;
  const Losses losses = add_losses(prepared.forward, prepared.entry.outputs, prepared.target_kinds(), settings.loss);
  const Compiled compiled = compile(prepared, settings, inference_batch(data));

  Executor executor(prepared.model, compiled.program, compiled.layout);
  const Metrics sums = measure(executor, data, compiled.layout.strategy.runs_per_batch);
  // Only now, to name the sample at fault: reading all the data twice would slow every run.
  if (!std::isfinite(sums.loss)) data.check_values();
  const auto samples = static_cast<double>(data.size());
  return {data.size(), losses.first_kind, sums.loss / samples,
          losses.has_accuracy ? std::optional(sums.correct / samples) : std::nullopt};
}

}  // namespace circlet
