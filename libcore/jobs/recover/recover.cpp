#include "jobs/recover/recover.h"

#include <cmath>
#include <numbers>
#include <numeric>

#include "backends/cpu/cpu_backend.h"
#include "compile/check_operators.h"
#include "compile/lower_fixed.h"
#include "compile/parameter_layout.h"
#include "compile/scored_outputs.h"
#include "compile/streaming.h"
#include "compile/training_graph.h"
#include "compile/write_back.h"
#include "jobs/recover/grid_descent.h"
#include "jobs/recover/output_distance.h"
#include "passes/fuse_formulas.h"
#include "primitives/slot_names.h"
#include "primitives/update.h"

namespace circlet {
namespace {

constexpr double tuning_temperature = 2;

// Two to judge by, since one would not show how much chance there is in it, and one to tune on.
constexpr Index least_runs = 3;

// In runs. The first of the drawn ones are held out, and those after them are tuned on.
struct Effort {
  Index held_out = 0, tuned = 0, batch = 0, steps = 0;
};

// Eight epochs, unless that is more work than a large model or a large data set is worth.
Effort effort_for(const Workload& source, Index runs) {
  constexpr Index epochs = 8, most_held_out = 512;
  constexpr double multiply_adds = 5e11, least_passes = 256, most_passes = 32768;
  const auto affordable = static_cast<Index>(
      std::clamp(multiply_adds / multiply_adds_of_run(source.model, source.entry.subgraph), least_passes, most_passes));
  Effort effort;
  effort.held_out = std::clamp<Index>(std::max(runs / 6, std::min<Index>(runs / 3, 32)), least_runs - 1,
                                      std::min(most_held_out, affordable / 4));
  effort.tuned = std::min(runs - effort.held_out, affordable);
  const Index passes = std::min(epochs * effort.tuned, affordable);
  effort.batch = std::min(std::clamp<Index>(passes / 192, 8, 32), effort.tuned);
  effort.steps = passes / effort.batch;
  return effort;
}

// In steps of the grid, falling along a cosine. Over 200 steps a weight can then pass one code.
double rate_at(Index step, Index steps) {
  const double peak = std::min(0.01 * std::sqrt(200 / static_cast<double>(steps)), 0.02);
  return peak * (1 + std::cos(std::numbers::pi * static_cast<double>(step) / static_cast<double>(steps))) / 2;
}

// The fewer the runs, the more of the gain's standard errors it has to exceed.
bool is_clear_gain(std::span<const double> plain, std::span<const double> tuned) {
  const auto count = static_cast<double>(plain.size());
  double sum = 0, squares = 0;
  for (std::size_t run = 0; run < plain.size(); ++run) {
    const double gain = plain[run] - tuned[run];
    sum += gain;
    squares += gain * gain;
  }
  const double standard_error = std::sqrt(std::max(0.0, squares - sum * sum / count) / (count - 1) / count);
  return sum / count > standard_error * std::max(0.5, 16 / count + 4 / std::sqrt(count));
}

double mean_error(std::span<const double> errors) {
  return std::accumulate(errors.begin(), errors.end(), 0.0) / static_cast<double>(errors.size());
}

double finite_loss(const Metrics& metrics) {
  if (!std::isfinite(metrics[metric::loss])) fail(Code::Diverged, "the loss is not finite");
  return metrics[metric::loss];
}

Workload with_scored_outputs(Workload workload) {
  workload.entry = ahead_of_decisions(workload.model, std::move(workload.entry));
  return workload;
}

class Tuning {
 public:
  Tuning(const Workload& source, const RunSettings& settings, const StageProgress& progress)
      : source_(source), settings_(settings), progress_(progress), drawn_{*source.data} {}

  Recovery run(Workload& quantized) {
    if (drawn_.size() < least_runs) {
      return {.reason = fmt::format("it takes {} samples or more, to tune on some and judge by the others",
                                    (least_runs - 1) * drawn_.data.samples_per_run() + 1)};
    }
    effort_ = effort_for(source_, drawn_.size());
    Prepared teacher = prepare(with_scored_outputs(source_));
    outputs_ = find_compared_outputs(teacher);
    if (outputs_.empty()) return {.reason = "no output holds real numbers that follow from the samples"};
    store_targets(std::move(teacher));
    const Workload plain = with_scored_outputs(quantized);
    Model tuned = tune(plain);
    const std::vector<double> plain_errors = errors_of(plain), tuned_errors = errors_of(plain.with_model(tuned));

    const Index per_run = drawn_.data.samples_per_run(), held_out = effort_.held_out * per_run;
    Recovery recovery{Recovery::Errors{mean_error(plain_errors), mean_error(tuned_errors)},
                      std::min(effort_.tuned * per_run, drawn_.data.size() - held_out), held_out, effort_.steps,
                      is_clear_gain(plain_errors, tuned_errors)};
    if (recovery.keeps_tuned) {
      quantized.model = std::move(tuned);
    } else {
      recovery.reason = recovery.errors->tuned < recovery.errors->plain ? "so small a gain may be chance"
                                                                        : "tuning brought it no closer";
    }
    return recovery;
  }

 private:
  void store_targets(Prepared teacher) {
    const Index runs = effort_.held_out + effort_.tuned;
    const Index samples = std::min(runs * drawn_.data.samples_per_run(), drawn_.data.size());
    drawn_.targets.emplace(giving_targets(std::move(teacher), outputs_), drawn_.samples, samples, settings_,
                           [&](Index done) { progress_("Running the float model", done, samples); });
    measure_parts(outputs_, drawn_, std::min<Index>(runs, 256));
  }

  Model tune(const Workload& plain) const {
    Prepared prepared{
        plain, lower_with_fixed_scales(plain.model, plain.entry, find_tunable_constants(plain.model, plain.entry))};
    Forward& forward = prepared.forward;
    arrange_scored_outputs(prepared.model, prepared.entry, forward);
    adopt_fast_layouts(forward);
    const Objective objective = add_output_distance(prepared, outputs_, tuning_temperature);
    fuse_formulas(forward.graph, cpu::plan_target());
    const std::vector<NodeId> all_gradients = add_backward(prepared.model, forward, objective, ignore_warning);
    forward.graph.work_on({}, true);
    std::vector<NodeId> gradients;
    gradients.reserve(forward.parameters.size());
    for (const Parameter& parameter : forward.parameters) {
      keep(forward.graph.value(parameter.variable));
      gradients.push_back(keep(forward.graph.value(all_gradients[parameter.variable])).id);
    }

    const Planned planned = compile(std::move(prepared), settings_, effort_.batch * drawn_.data.samples_per_run());
    Session session(planned, Cluster::alone());
    GridDescent descent(source_.model, planned, gradients, session);
    const Index steps_per_epoch = effort_.tuned / effort_.batch;
    for (Index step = 0; step < effort_.steps; ++step) {
      progress_("Tuning", step, effort_.steps);
      const RunRange epoch{effort_.held_out, SampleOrder::shuffled(effort_.tuned, 1, step / steps_per_epoch)};
      const RunBatch batch(drawn_, epoch, step % steps_per_epoch * effort_.batch, effort_.batch);
      finite_loss(session.step(batch, 1 / static_cast<float>(effort_.batch), {}));
      descent.update(rate_at(step, effort_.steps));
    }
    return written_back(planned.model, planned.forward, [&](NodeId variable) { return session.read(variable); });
  }

  // For each run that was held out.
  std::vector<double> errors_of(Workload workload) const {
    Prepared prepared = prepare(std::move(workload));
    add_output_distance(prepared, outputs_, 1);
    Session session(compile(std::move(prepared), settings_, drawn_.data.samples_per_run()));
    const RunRange held_out{0, SampleOrder::in_file_order(effort_.held_out)};
    std::vector<double> errors(effort_.held_out);
    for (Index run = 0; run < effort_.held_out; ++run) {
      progress_("Judging", run, effort_.held_out);
      errors[run] = finite_loss(session.infer(RunBatch(drawn_, held_out, run, 1)));
    }
    return errors;
  }

  const Workload& source_;
  const RunSettings& settings_;
  const StageProgress& progress_;
  DrawnRuns drawn_;
  Effort effort_;
  std::vector<ComparedOutput> outputs_;
};

}  // namespace

Recovery recover(const Workload& source, Workload& quantized, const RunSettings& settings,
                 const StageProgress& progress) {
  if (source.data->holds_calls() || source.entry.streams || find_streaming_operator(source.model, source.entry)) {
    return {.reason = "the model keeps state from call to call, which single calls cannot tune"};
  }
  try {
    return Tuning(source, settings, progress).run(quantized);
  } catch (const Error& error) {
    if (error.code() == Code::NothingTrains) return {.reason = "no gradient leads from the outputs to any weights"};
    if (error.code() == Code::Diverged) return {.reason = "the outputs or their gradients are not finite"};
    throw;
  }
}

}  // namespace circlet
