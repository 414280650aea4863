// Feeds a recording to the executor.
#pragma once

#include "graph/batch.h"
#include "jobs/session/run_calls.h"

namespace circlet {

// Successive calls of one clip as a batch.
class CallBatch : public Batch {
 public:
  CallBatch(const Dataset& data, ClipCall first, Index count) : data_(data), first_(first), count_(count) {}

  ClipCall call_of(Index run) const { return {first_.clip, first_.call + run}; }

  Index runs() const override { return count_; }
  Index samples_per_run() const override { return 1; }
  Index samples_in(Index /*run*/) const override { return 1; }
  Index first_sample_of(Index /*run*/) const override { return first_.clip; }
  std::string name_of(Index run) const override {
    return fmt::format("{}, call {}", data_.sample_name(first_.clip), first_.call + run);
  }

  void read_input(int /*input*/, Index run, std::span<float> out) const override {
    data_.read_calls(first_.clip, first_.call + run, out);
  }
  void read_input(int /*input*/, Index /*run*/, std::span<std::int64_t> /*out*/) const override {
    fail(Code::Internal, "a call was read as integers");
  }
  void read_target(const TargetName& /*target*/, Index /*run*/, std::span<float> /*out*/) const override {
    fail(Code::Internal, "a call has no target");
  }

 private:
  const Dataset& data_;
  ClipCall first_;
  Index count_;
};

}  // namespace circlet
