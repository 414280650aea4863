// The runs of a model that recovery tunes and judges on, with the float model's results as their targets.
#pragma once

#include <optional>

#include "jobs/session/stored_outputs.h"

namespace circlet {

// Samples are drawn into runs once, so a run's targets hold even where its samples affect each other.
struct DrawnRuns {
  const Dataset& data;
  SampleOrder samples = SampleOrder::shuffled(data.size(), 0, 0);
  std::optional<StoredOutputs> targets;  // by position among those

  Index size() const { return (data.size() - 1) / data.samples_per_run() + 1; }
  DataBatch samples_of(Index run) const;
  void read_target(int target, Index run, std::span<float> out) const;
};

// The runs from `first` on, in an order.
struct RunRange {
  Index first = 0;
  SampleOrder order;
};

// `count` positions of a range, from `position` on. Each run counts as one sample.
class RunBatch : public Batch {
 public:
  RunBatch(const DrawnRuns& drawn, const RunRange& range, Index position, Index count)
      : drawn_(drawn), range_(range), position_(position), count_(count) {}

  Index runs() const override { return count_; }
  Index samples_per_run() const override { return 1; }
  Index samples_in(Index /*run*/) const override { return 1; }
  Index first_sample_of(Index run) const override { return samples_of(run).first_sample_of(0); }
  std::string name_of(Index run) const override { return samples_of(run).name_of(0); }

  void read_input(int input, Index run, std::span<float> out) const override {
    samples_of(run).read_input(input, 0, out);
  }
  void read_input(int input, Index run, std::span<std::int64_t> out) const override {
    samples_of(run).read_input(input, 0, out);
  }
  void read_target(const TargetName& target, Index run, std::span<float> out) const override {
    drawn_.read_target(target.output, number_of(run), out);
  }

 private:
  Index number_of(Index run) const { return range_.first + range_.order[position_ + run]; }
  DataBatch samples_of(Index run) const { return drawn_.samples_of(number_of(run)); }

  const DrawnRuns& drawn_;
  const RunRange& range_;
  Index position_, count_;
};

}  // namespace circlet
