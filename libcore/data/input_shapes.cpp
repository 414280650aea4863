// The parts of dataset.h that settle shapes before there is a Dataset.
#include <algorithm>

#include "data/array_file.h"
#include "data/dataset.h"
#include "data/port_files.h"
#include "data/sample_shapes.h"

namespace circlet {
namespace {

bool is_unknown(Index size) { return size < 0; }

bool has_unknown_batch(const Port& port) { return !port.shape_signature.empty() && port.shape_signature[0] < 0; }

bool has_unknown_inner_axis(const Port& port) {
  const Shape& signature = port.shape_signature;
  return !signature.empty() && std::any_of(signature.begin() + 1, signature.end(), is_unknown);
}

// The port's shape if the array holds samples along axis 0. Where it cannot, Dataset will say so.
Shape shape_for_samples(const Port& port, const std::optional<Shape>& array) {
  Shape shape = port.shape;
  if (has_unknown_batch(port)) shape[0] = 1;
  if (!array || array->empty() || !has_unknown_inner_axis(port)) return shape;

  const auto inner = std::span(port.shape_signature).subspan(1);
  const std::span<const Index> sizes = *array;
  // The file's leading axes: the samples; the samples and the tensor's own batch; or none, for a lone sample.
  const std::size_t leading_axes = sizes.size() > shape.size() && sizes[1] == shape[0] ? 2 : 1;
  auto filled = fill_signature(inner, sizes.subspan(leading_axes));
  if (!filled) filled = fill_signature(inner, sizes);
  if (filled) std::ranges::copy(*filled, shape.begin() + 1);
  return shape;
}

bool is_one_tensor(const Port& port, const std::optional<Shape>& array) {
  const Shape& signature = port.shape_signature.empty() ? port.shape : port.shape_signature;
  return array && std::ranges::equal(signature, *array, [](Index a, Index b) { return is_unknown(a) || a == b; });
}

}  // namespace

std::vector<Shape> input_shapes_from_data(const DataRequest& request, std::span<const Port> inputs) {
  // Opening a file can mean unpacking it, so it is done only where the answer may depend on it.
  const bool batches_may_differ = inputs.size() > 1 && std::ranges::any_of(inputs, has_unknown_batch);
  const auto paths = assign_to_ports(request.inputs, inputs, "--input");
  std::vector<Shape> as_samples, as_one_run;
  std::vector<std::optional<Index>> counts;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    std::optional<Shape> array;
    if (paths[i] && (batches_may_differ || has_unknown_inner_axis(inputs[i]))) {
      if (const auto file = open_array_file(*paths[i], inputs[i].type); !file.is_raw) array = file.array.shape;
    }
    as_samples.push_back(shape_for_samples(inputs[i], array));
    if (!is_one_tensor(inputs[i], array)) continue;
    as_one_run.push_back(*array);
    counts.push_back(count_samples(*array, as_samples.back()));
  }
  // Files that should hold the same samples but differ in length are a mistake, which Dataset reports.
  const bool counts_differ = std::ranges::adjacent_find(counts, std::ranges::not_equal_to{}) != counts.end();
  const bool can_only_be_one_run =
      as_one_run.size() == inputs.size() && counts_differ && !std::ranges::all_of(inputs, has_unknown_batch);
  return can_only_be_one_run ? as_one_run : as_samples;
}

Index fixed_batch(std::span<const Port> inputs, std::span<const Port> outputs) {
  if (inputs.empty() || inputs[0].shape.empty() || inputs[0].shape[0] < 1) return 1;
  const Index batch = inputs[0].shape[0];
  const auto has_batch = [&](const Port& port) { return !port.shape.empty() && port.shape[0] == batch; };
  const auto divides = [&](const Port& port) { return !port.shape.empty() && port.shape[0] % batch == 0; };
  return std::ranges::all_of(inputs, has_batch) && std::ranges::all_of(outputs, divides) ? batch : 1;
}

}  // namespace circlet
