#include "jobs/session/session.h"

namespace circlet {

Session::Session(Planned&& planned)
    : own_(std::make_unique<Planned>(std::move(planned))),
      planned_(*own_),
      executor_(planned_.model, planned_.compiled.program, planned_.compiled.layout) {}

Session::Session(const Planned& planned, Cluster& cluster)
    : planned_(planned), executor_(planned.model, planned.compiled.program, planned.compiled.layout, cluster) {}

const Metrics& Session::step(const Batch& batch, float loss_weight, const kernels::UpdateStep& update) {
  return executor_.train(batch, loss_weight, update);
}

const Metrics& Session::infer(const Batch& batch, const OutputSink* sink) { return executor_.infer(batch, sink); }

Metrics Session::infer(const SampleRange& samples, const OutputSink* sink, const BatchHooks& hooks) {
  Metrics sums(planned_.compiled.program.graph.slots());
  for_each_batch(samples, hooks, [&](const DataBatch& batch) { sums += infer(batch, sink); });
  return sums;
}

// In file order, so that the batches, and with them the rounding, do not depend on the shuffling.
void Session::fill_cache(const BatchHooks& hooks) {
  for_each_batch({*planned_.data}, hooks, [&](const DataBatch& batch) { executor_.fill_cache(batch); });
}

void Session::for_each_batch(const SampleRange& samples, const BatchHooks& hooks,
                             const std::function<void(const DataBatch&)>& work) const {
  const Index batch_size = samples.batch_size.value_or(executor_.most_runs() * samples.data.samples_per_run());
  const Index end = samples.first + samples.count;
  for (Index first = samples.first; first < end; first += batch_size) {
    const DataBatch batch(samples.data, samples.order, first, std::min(batch_size, end - first));
    if (hooks.before) hooks.before(batch);
    work(batch);
    if (hooks.after) hooks.after(batch);
  }
}

}  // namespace circlet
