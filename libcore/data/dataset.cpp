#include "data/dataset.h"

#include <algorithm>

#include "data/port_columns.h"
#include "data/port_files.h"
#include "data/sample_shapes.h"
#include "graph/diagnostic.h"

namespace circlet {
namespace {

std::vector<Array> open_inputs(const DataRequest& request, std::span<const Port> ports, Index batch) {
  const auto paths = assign_to_ports(request.inputs, ports, "--input");
  std::vector<Array> arrays;
  for (std::size_t i = 0; i < ports.size(); ++i) {
    if (!paths[i]) {
      fail(Code::BadData, "no --input for {}; the model's inputs are {}", describe_port(ports[i]),
           describe_ports(ports));
    }
    arrays.push_back(input_array(*paths[i], ports[i], batch));
  }
  return arrays;
}

std::vector<std::optional<std::string>> target_paths(const DataRequest& request, std::span<const Port> ports) {
  auto paths = assign_to_ports(request.targets, ports, "--target");
  // Only an unnamed argument reaches its port unchanged.
  const auto is_unnamed = [&](const std::string& argument) { return std::ranges::count(paths, argument) > 0; };
  if (request.targets.size() < ports.size() && std::ranges::any_of(request.targets, is_unnamed)) {
    fail(Code::BadData,
         "expected {} --target files, found {}; give one for each output, or name them as NAME=FILE to leave the "
         "others out of the loss. The model's outputs are {}",
         ports.size(), request.targets.size(), describe_ports(ports));
  }
  return paths;
}

Index choose_samples_per_run(std::span<const Array> arrays, std::span<const Port> ports, Index batch) {
  const auto all_fit = [&](Index samples_per_run) {
    return std::ranges::equal(arrays, ports, [&](const Array& array, const Port& port) {
      return count_samples(array.shape, sample_shape(port.shape, samples_per_run)).has_value();
    });
  };
  return !all_fit(batch) && all_fit(1) ? 1 : batch;
}

void check_sample_count(const Column& column, std::span<const Column> inputs) {
  if (column.samples == 0) {
    fail(Code::BadData, "{}: expected at least one sample, found the shape {}", column.array.name,
         to_string(column.array.shape));
  }
  const Index expected = inputs.empty() ? 1 : inputs[0].samples;
  if (column.samples != expected) {
    fail(Code::BadData, "{}: expected {} samples, as {}, found {}", column.array.name, expected,
         inputs.empty() ? "the model has no inputs" : "in " + inputs[0].array.name, column.samples);
  }
}

void read_one_hot(const Column& labels, Index sample, std::span<float> out) {
  const Index classes = labels.range->high + 1;
  std::ranges::fill(out, 0.0f);
  in_pieces<std::int64_t>(labels.sample_elements, [&](Index start, std::span<std::int64_t> piece) {
    labels.read_whole(sample * labels.sample_elements + start, piece);
    for (Index i = 0; i < std::ssize(piece); ++i) out[(start + i) * classes + piece[i]] = 1;
  });
}

}  // namespace

struct Dataset::Columns {
  std::vector<Column> inputs;
  std::vector<std::optional<Rescale>> rescales;  // one an input
  std::vector<Target> targets;
  Index samples_per_run = 1;
  bool is_one_run = true;
};

Dataset::Dataset(const DataRequest& request, std::span<const Port> inputs, std::span<const Port> outputs,
                 const DataContext&)
    : columns_(std::make_unique<Columns>()) {
  if (request.preprocessing.rescale && std::ranges::none_of(inputs, is_float, &Port::type)) {
    fail(Code::BadData, "--rescale applies to float inputs; the model has {}", describe_ports(inputs));
  }
  Columns& columns = *columns_;
  const auto paths = target_paths(request, outputs);
  const Index batch = fixed_batch(inputs, outputs);
  const std::vector<Array> arrays = open_inputs(request, inputs, batch);
  columns.samples_per_run = choose_samples_per_run(arrays, inputs, batch);
  columns.is_one_run = std::ranges::equal(arrays, inputs, {}, &Array::shape, &Port::shape);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    columns.inputs.push_back(input_column(arrays[i], inputs[i], columns.samples_per_run));
    columns.rescales.push_back(is_float(inputs[i].type) ? request.preprocessing.rescale : std::nullopt);
    check_sample_count(columns.inputs.back(), columns.inputs);
  }
  columns.targets.resize(outputs.size());
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (!paths[i]) continue;
    columns.targets[i] = target_column(*paths[i], outputs[i], columns.samples_per_run, size());
    check_sample_count(columns.targets[i].column, columns.inputs);
  }
}

Dataset::Dataset(Dataset&&) noexcept = default;
Dataset::~Dataset() = default;

Index Dataset::size() const { return columns_->inputs.empty() ? 1 : columns_->inputs[0].samples; }
Index Dataset::samples_per_run() const { return columns_->samples_per_run; }
bool Dataset::is_one_run() const { return columns_->is_one_run; }
TargetKind Dataset::target_kind(int output) const { return columns_->targets[output].kind; }

std::string Dataset::sample_name(Index sample) const { return std::to_string(sample); }

void Dataset::check_values() const {
  for (const Target& target : columns_->targets) target.column.check_values();
  for (const Column& input : columns_->inputs) input.check_values();
}

void Dataset::read_input(int input, Index sample, std::span<float> out, const EpochAugmentation&) const {
  const Column& column = columns_->inputs[input];
  const Index first = sample * column.sample_elements;
  if (column.range) {
    return in_pieces<std::int64_t>(std::ssize(out), [&](Index start, std::span<std::int64_t> piece) {
      column.read_whole(first + start, piece);
      std::ranges::copy(piece, out.begin() + start);
    });
  }
  column.array.read(first, out);
  if (const std::optional<Rescale> rescale = columns_->rescales[input]) {
    // In double, so that a scale of 1/255 gives what dividing by 255 does.
    for (float& value : out) value = static_cast<float>(value * rescale->scale + rescale->offset);
  }
}

void Dataset::read_input(int input, Index sample, std::span<std::int64_t> out) const {
  const Column& column = columns_->inputs[input];
  if (column.range) return column.read_whole(sample * column.sample_elements, out);
  column.array.read(sample * column.sample_elements, out);
}

void Dataset::read_target(int output, Index sample, std::span<float> out, const EpochAugmentation&) const {
  const Column& column = columns_->targets[output].column;
  if (column.range) return read_one_hot(column, sample, out);
  column.array.read(sample * column.sample_elements, out);
}

}  // namespace circlet
