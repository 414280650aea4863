// Running a model for a job that looks at its outputs in order, on its own thread.
#pragma once

#include "jobs/session/session.h"

namespace circlet {

// A session that keeps every output of its last batch, as floats.
class KeptOutputs : private OutputSink {
 public:
  // For batches of this many runs.
  KeptOutputs(Prepared prepared, const RunSettings& settings, Index runs);

  void infer(const Batch& batch) { session_.infer(batch, this); }
  void infer(const SampleRange& samples, const std::function<void(const DataBatch&)>& after_batch) {
    session_.infer(samples, this, {.after = after_batch});
  }

  // Of `count` samples of the last batch, from `first` on.
  std::span<const float> values(std::size_t output, Index first, Index count) const;

 private:
  void write(int output, Index run, std::span<const float> values) const override;
  void write(int output, Index run, std::span<const std::int64_t> values) const override;

  Index batch_size_;
  mutable std::vector<std::vector<float>> values_;  // by output: [run, element]; a thread writes only its own runs
  Session session_;
};

}  // namespace circlet
