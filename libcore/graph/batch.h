// Where a graph's samples come from, and where its outputs go.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "base/scaling.h"
#include "base/shape.h"

namespace circlet {

// An output may have several targets, such as boxes and their classes, each with a shape of its own.
struct TargetName {
  int output = 0;
  std::string part;  // empty for the one that has the output's shape
};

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
  virtual void read_target(const TargetName& target, Index run, std::span<float> out) const = 0;

  // Fills a run with bytes that stand for the values from `span.low` to `span.high`, if the data holds just those.
  virtual bool read_codes(int /*input*/, Index /*run*/, ValueRange /*span*/, std::span<std::uint8_t> /*out*/) const {
    return false;
  }

  // Whether the data has labels for this output that do not count, and how many samples' worth of them a run has.
  virtual bool ignores_labels(int /*output*/) const { return false; }
  virtual double ignored_in(int /*output*/, Index /*run*/) const { return 0; }
};

// Takes a model's outputs, a run at a time. Called from several threads at once.
class OutputSink {
 public:
  virtual ~OutputSink() = default;
  virtual void write(int output, Index run, std::span<const float> values) const = 0;
  virtual void write(int output, Index run, std::span<const std::int64_t> values) const = 0;
  // What a loss has for the sample at this place in the batch.
  virtual void compare(int /*output*/, Index /*place*/, std::span<const float> /*prediction*/,
                       std::span<const float> /*target*/) const {}
};

}  // namespace circlet
