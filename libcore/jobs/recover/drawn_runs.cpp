#include "jobs/recover/drawn_runs.h"

namespace circlet {

DataBatch DrawnRuns::samples_of(Index run) const {
  const Index first = run * data.samples_per_run();
  return {data, samples, first, std::min(data.samples_per_run(), data.size() - first)};
}

void DrawnRuns::read_target(int target, Index run, std::span<float> out) const {
  const Index per_run = data.samples_per_run(), size = std::ssize(out) / per_run;
  for (Index row = 0; row < per_run; ++row) {
    targets->read(target, std::min(run * per_run + row, data.size() - 1), out.subspan(row * size, size));
  }
}

}  // namespace circlet
