// Runs a model over recordings one call after another, so that memory does not grow with their length.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "jobs/session/prepare.h"

namespace circlet {

struct ClipCall {
  Index clip = 0;
  Index call = 0;  // from the clip's start
};

// Takes the outputs that a job has emitted. Called from several threads at once, but of a streaming model, an output's
// calls of one clip come in their order.
class CallSink {
 public:
  virtual ~CallSink() = default;
  virtual void write(int output, ClipCall at, std::span<const float> values) const = 0;
  // By default as floats.
  virtual void write_integers(int output, ClipCall at, std::span<const std::int64_t> values) const;
};

// One call's forward pass, for data that holds calls. Only a streaming model's state carries over: any other gets
// windows that overlap.
Prepared lowered_for_calls(Workload workload);

// Each clip starts from the first state, and each thread takes the next clip. `calls` says how many of each clip's to
// run; without it, all.
void run_calls(Prepared prepared, const RunSettings& settings, const CallSink& sink, std::span<const Index> calls = {});

// The highest that each element of the first `outputs` has been in a clip's counted calls, or NaN if it ever was that.
class HighestOutputs : public CallSink {
 public:
  HighestOutputs(const Dataset& data, const RunSettings& settings, int outputs);

  void write(int output, ClipCall at, std::span<const float> values) const override;
  std::span<const float> of(int output, Index clip) const { return highest_[clip * outputs_ + output]; }

 private:
  Index skipped_;
  int outputs_;
  mutable std::vector<std::vector<float>> highest_;  // [clip][output]
};

// A clip's first calls, which only fill the state. Training may choose them after it has opened the data.
inline Index skipped_calls(const Dataset& data, const RunSettings& settings) {
  return settings.data.signals.over(data.signals()).skip_calls.value_or(0);
}

}  // namespace circlet
