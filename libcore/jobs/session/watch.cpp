#include "jobs/session/watch.h"

#include <utility>

#include "primitives/exchange.h"
#include "runtime/data_batch.h"

namespace circlet {
namespace {

constexpr Index most_watched_floats = Index{1} << 18;  // of a batch, unless one run has more
constexpr Index most_watched_runs = 64;

class WatchedValues : public OutputSink {
 public:
  explicit WatchedValues(std::span<float> values) : values_(values) {}

  void write(int /*output*/, Index run, std::span<const float> values) const override {
    std::ranges::copy(values, values_.begin() + run * std::ssize(values));
  }
  void write(int /*output*/, Index /*run*/, std::span<const std::int64_t> /*values*/) const override {
    fail(Code::Internal, "a watched tensor holds integers");
  }

 private:
  std::span<float> values_;  // [runs, elements]; a thread writes only its own runs
};

}  // namespace

void watch_tensor(const Model& model, Entry entry, int tensor, std::shared_ptr<const Dataset> data, Index count,
                  RunSettings settings, const SampleVisitor& visit) {
  entry.outputs = {{.tensor = tensor}};
  Prepared prepared = prepare_on(model, entry, std::move(data));
  const Value watched = prepared.forward.graph.value(prepared.forward.outputs[0]);
  emit_output(watched, 0);

  const Dataset& samples = *prepared.data;
  const Index per_run = samples.samples_per_run(), floats = watched.count(), share = floats / per_run;
  count = std::min(count, samples.size());
  const Index runs = std::clamp<Index>(most_watched_floats / (floats + 1), 1, std::min(count, most_watched_runs));
  // A sample at a time needs no more memory than the job that follows, which answers for the budget.
  settings.micro_batch = 1;
  if (std::exchange(settings.memory_budget, std::nullopt)) settings.threads = 1;
  const Compiled compiled = compile(prepared, settings, runs * per_run);
  Executor executor(prepared.model, compiled.program, compiled.layout);

  std::vector<float> values(runs * floats);
  const WatchedValues sink(values);
  const SampleOrder order = watching_order(samples);
  for (Index first = 0; first < count; first += runs * per_run) {
    const Index in_batch = std::min(runs * per_run, count - first);
    executor.infer(DataBatch(samples, order, first, in_batch), &sink);
    for (Index sample = 0; sample < in_batch; ++sample) {
      visit(order[first + sample], std::span(values).subspan(sample * share, share));
    }
  }
}

}  // namespace circlet
