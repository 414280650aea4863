#include "jobs/probe/watch.h"

#include <utility>

#include "jobs/session/kept_outputs.h"

namespace circlet {
namespace {

constexpr Index most_watched_floats = Index{1} << 18;  // of a batch, unless one run has more
constexpr Index most_watched_runs = 64;

}  // namespace

void watch_tensor(const Model& model, Entry entry, int tensor, const std::shared_ptr<const Dataset>& data, Index count,
                  RunSettings settings, const SampleVisitor& visit) {
  entry.outputs = {{.tensor = tensor}};
  count = std::min(count, data->size());
  Prepared prepared = prepare({model, std::move(entry), data});
  const Index floats = prepared.output(0).count();
  const Index runs = std::clamp<Index>(most_watched_floats / (floats + 1), 1, std::min(count, most_watched_runs));

  // A sample at a time needs no more memory than the job that follows, which answers for the budget.
  settings.micro_batch = 1;
  if (std::exchange(settings.memory_budget, std::nullopt)) settings.threads = 1;
  KeptOutputs watched(std::move(prepared), settings, runs);
  watched.infer({.data = *data, .order = watching_order(*data), .count = count}, [&](const DataBatch& batch) {
    for (Index place = 0; place < batch.count(); ++place) visit(batch.sample_at(place), watched.values(0, place, 1));
  });
}

}  // namespace circlet
