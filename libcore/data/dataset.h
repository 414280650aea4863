#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/port.h"

namespace circlet {

// x * scale + offset, on the inputs.
struct Rescale {
  double scale = 1;
  double offset = 0;
};

// The data flags. A file is "PATH", in the ports' order, or "NAME=PATH", by a port's signature or tensor name.
struct DataRequest {
  std::vector<std::string> inputs;
  std::vector<std::string> targets;
  std::optional<Rescale> rescale;

  bool empty() const { return inputs.empty() && targets.empty(); }
};

// The inputs' shapes, with each -1 of a shape signature taken from the data where a file tells it. A batch of -1 is 1,
// unless the array can only be one run of the model.
std::vector<Shape> input_shapes_from_data(const DataRequest& request, std::span<const Port> inputs);

// The model's fixed batch: the first dimension that all inputs share, if every output's is a multiple of it; else 1.
Index fixed_batch(std::span<const Port> inputs, std::span<const Port> outputs);

enum class TargetKind { None, Labels, Values };

// Data files matched to a model's ports. A run of the model holds samples_per_run() samples, so a sample is that
// share of each port's elements. Reading is safe from several threads at once, and allocates nothing.
class Dataset {
 public:
  // Checks shapes and sample counts, and throws Error. A model without inputs has one sample.
  Dataset(const DataRequest& request, std::span<const Port> inputs, std::span<const Port> outputs);
  Dataset(Dataset&&) noexcept;
  ~Dataset();

  Index size() const;
  // fixed_batch(), or 1 where each sample of the files is a whole input tensor.
  Index samples_per_run() const;
  // Every array had exactly its input tensor's shape.
  bool is_one_run() const;
  TargetKind target_kind(int output) const;

  // Reads everything once, and throws at a value that is not finite or a label out of range, naming file and sample.
  void check_values() const;

  // Float and bool ports are read as floats, and integer ports as integers.
  void read_input(int input, Index sample, std::span<float> out) const;
  void read_input(int input, Index sample, std::span<std::int64_t> out) const;
  // In the output's layout: labels come one-hot along its last axis, or as 0 and 1 where that axis has one element.
  void read_target(int output, Index sample, std::span<float> out) const;

 private:
  struct Columns;
  std::unique_ptr<Columns> columns_;
};

}  // namespace circlet
