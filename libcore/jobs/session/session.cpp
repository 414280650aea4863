#include "jobs/session/session.h"

#include <utility>

#include "jobs/session/batch_poll.h"

namespace circlet {
namespace {

thread_local void (*batch_poll)() = nullptr;

}  // namespace

void poll_between_batches(void (*poll)()) { batch_poll = poll; }

Session::Session(Planned&& planned)
    : own_(std::make_unique<Planned>(std::move(planned))),
      planned_(*own_),
      executor_(planned_.model, planned_.compiled.program, planned_.compiled.layout) {}

Session::Session(const Planned& planned, Cluster& cluster)
    : planned_(planned),
      cluster_(cluster),
      executor_(planned.model, planned.compiled.program, planned.compiled.layout, cluster) {}

std::vector<Session::IgnoredShare> Session::shares_taken_by(const Planned& planned) {
  std::vector<IgnoredShare> shares;
  for (int output = 0; output < std::ssize(planned.entry.outputs); ++output) {
    std::string argument = step_argument::ignored_share(output);
    if (planned.compiled.program.graph.slots().find(argument) != nullptr)
      shares.push_back({output, std::move(argument)});
  }
  return shares;
}

// A micro-batch cannot know the whole batch's count, so the labels are read ahead of it, each process its own.
void Session::count_ignored(const Batch& batch) {
  const Index runs = batch.runs();
  for (IgnoredShare& ignored : ignored_) {
    const int output = ignored.output;
    double share = 0;
    if (runs > 0 && batch.ignores_labels(output)) {
      const auto [first, end] = kernels::Part{cluster_.process(), cluster_.size()}.of(runs);
      for (Index run = first; run < end; ++run) share += batch.ignored_in(output, run);
      cluster_.sum(std::span(&share, 1));
      share /= static_cast<double>((runs - 1) * batch.samples_per_run() + batch.samples_in(runs - 1));
    }
    set_ignored(ignored, share);
  }
}

// A batch of text lists its rows, which for a whole range would grow with the data.
void Session::count_ignored(const SampleRange& samples) {
  const auto& [data, order, first, count, batch_size] = samples;
  if (data.text() == nullptr) return count_ignored(DataBatch(data, order, first, count));
  const auto counted = static_cast<double>(total_text(data, order, first, count).counted);
  for (IgnoredShare& ignored : ignored_) {
    set_ignored(ignored, 1 - counted / static_cast<double>(count * data.text_layout().positions));
  }
}

void Session::set_ignored(IgnoredShare& ignored, double share) {
  if (std::exchange(ignored.value, share) != share) executor_.set(ignored.argument, share);
}

double Session::ignored_share(int output) const {
  const auto share = std::ranges::find(ignored_, output, &IgnoredShare::output);
  return share == ignored_.end() ? 0 : share->value;
}

const Metrics& Session::step(const Batch& batch, float loss_weight, const kernels::UpdateStep& update) {
  count_ignored(batch);
  return executor_.train(batch, loss_weight, update);
}

const Metrics& Session::infer(const Batch& batch, const OutputSink* sink) {
  count_ignored(batch);
  return executor_.infer(batch, sink);
}

Metrics Session::infer(const SampleRange& samples, const OutputSink* sink, const BatchHooks& hooks) {
  Metrics sums(planned_.compiled.program.graph.slots());
  count_ignored(samples);
  for_each_batch(samples, hooks, [&](const DataBatch& batch) { sums += executor_.infer(batch, sink); });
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
    if (batch_poll != nullptr) batch_poll();
    if (hooks.before) hooks.before(batch);
    work(batch);
    if (hooks.after) hooks.after(batch);
  }
}

}  // namespace circlet
