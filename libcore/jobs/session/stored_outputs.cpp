#include "jobs/session/stored_outputs.h"

#include <utility>

#include "io/spool.h"
#include "jobs/session/kept_outputs.h"

namespace circlet {
namespace {

constexpr Index most_floats_at_once = Index{1} << 18;  // unless one run has more
constexpr Index most_runs_at_once = 64;

}  // namespace

StoredOutputs::StoredOutputs(Prepared prepared, const RunSettings& settings,
                             const std::function<void(Index done)>& after_batch) {
  const Index size = prepared.data->size();
  store(std::move(prepared), SampleOrder::in_file_order(size), size, settings, after_batch);
}

StoredOutputs::StoredOutputs(Prepared prepared, const SampleOrder& order, Index size, const RunSettings& settings,
                             const std::function<void(Index done)>& after_batch) {
  store(std::move(prepared), order, size, settings, after_batch);
}

void StoredOutputs::store(Prepared prepared, const SampleOrder& order, Index size, const RunSettings& settings,
                          const std::function<void(Index done)>& after_batch) {
  const std::shared_ptr<const Dataset> data = prepared.data;
  const Index per_run = prepared.samples_per_run();
  const std::size_t outputs = prepared.forward.outputs.size();
  prepared.entry.outputs.resize(outputs);
  for (std::size_t output = 0; output < outputs; ++output) {
    prepared.entry.outputs[output].shape = prepared.output(output).shape();
    starts_.push_back(starts_.back() + prepared.output(output).count() / per_run);
  }
  const Index runs = std::clamp<Index>(most_floats_at_once / (starts_.back() * per_run + 1), 1,
                                       std::min((size - 1) / per_run + 1, most_runs_at_once));
  KeptOutputs kept(std::move(prepared), settings, runs);
  const Index batch = runs * per_run;
  const auto rows_from = [&](Index first) {
    std::vector<float> rows;
    const Index count = std::min(batch, size - first);
    if (count > 0) kept.infer(DataBatch(*data, order, first, count));
    for (Index place = 0; place < count; ++place) {
      for (std::size_t output = 0; output < outputs; ++output) {
        const std::span<const float> values = kept.values(output, place, 1);
        rows.insert(rows.end(), values.begin(), values.end());
      }
    }
    return Bytes(std::move(rows));
  };

  Cluster& cluster = *settings.cluster;
  Spool spool("a model's outputs");
  for (Index first = 0; first < size; first += batch * cluster.size()) {
    const Bytes own = rows_from(first + batch * cluster.process());
    for (int process = 0; process < cluster.size() && first + batch * process < size; ++process) {
      spool.append(cluster.from_process(process, process == cluster.process() ? own : Bytes{}).span());
    }
    if (after_batch) after_batch(std::min(size, first + batch * cluster.size()));
  }
  floats_ = cache_if_small(spool.finish());
}

void StoredOutputs::read(int output, Index sample, std::span<float> out) const {
  floats_->read((sample * starts_.back() + starts_[output]) * Index{sizeof(float)}, std::as_writable_bytes(out));
}

}  // namespace circlet
