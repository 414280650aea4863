// What the nodes at a graph's edges need from the run around them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/shape.h"
#include "kernels/optimizer.h"
#include "kernels/rounding.h"

namespace circlet {

// The samples of one step, grouped into runs of the model. Called from several threads at once.
class Batch {
 public:
  virtual ~Batch() = default;

  virtual Index runs() const = 0;
  virtual Index samples_per_run() const = 0;
  // Fewer than samples_per_run() in a padded last run.
  virtual Index samples_in(Index run) const = 0;
  // The number that the run's first sample has in the data, and what messages call it.
  virtual Index first_sample_of(Index run) const = 0;
  virtual std::string name_of(Index run) const { return std::to_string(first_sample_of(run)); }

  // Each fills a whole run, padding too.
  virtual void read_input(int input, Index run, std::span<float> out) const = 0;
  virtual void read_input(int input, Index run, std::span<std::int64_t> out) const = 0;
  virtual void read_target(int output, Index run, std::span<float> out) const = 0;
};

// Takes a model's outputs, a run at a time. Called from several threads at once.
class OutputSink {
 public:
  virtual ~OutputSink() = default;
  virtual void write(int output, Index run, std::span<const float> values) const = 0;
  virtual void write(int output, Index run, std::span<const std::int64_t> values) const = 0;
};

// Is told each class that is predicted, with the one that was wanted. Called from several threads at once.
class ClassTally {
 public:
  virtual ~ClassTally() = default;
  virtual void count(Index actual, Index predicted) = 0;
};

// Sums over samples.
struct Metrics {
  double loss = 0;
  double correct = 0;

  Metrics& operator+=(const Metrics& other) {
    loss += other.loss;
    correct += other.correct;
    return *this;
  }
};

// What a step met of a range that may move.
struct RangeEvidence {
  kernels::Extremes seen;
  kernels::Pressure pressure;
};

// What the nodes at the end of a frozen front do with its cache.
enum class CacheUse { Bypass, Fill, Read };

// One thread's view of a step, on cache lines of its own.
struct alignas(64) Host {
  const Batch* batch = nullptr;
  const OutputSink* sink = nullptr;
  ClassTally* tally = nullptr;
  bool trains = false;
  Index first_run = 0;    // of the micro-batch, within the batch
  float loss_weight = 0;  // of one sample in the step's loss
  Metrics metrics;
  CacheUse cache_use = CacheUse::Bypass;
  std::vector<RangeEvidence> ranges;

  kernels::UpdateStep update;
  double squared_norm = 0;  // of this thread's share of the gradients
  std::span<const Host> all_threads;

  // Each worker that took samples in this step has its own copy of every sum over samples.
  int workers = 1;
  Index floats_between_workers = 0;
  std::vector<const float*> copies;

  // The copies of a sum, given the first worker's.
  const float* const* copies_of(const float* first) {
    for (int worker = 0; worker < workers; ++worker) copies[worker] = first + worker * floats_between_workers;
    return copies.data();
  }
};

}  // namespace circlet
