#include "data/input_shapes.h"

#include <algorithm>

#include "data/sample_shapes.h"

namespace circlet {
namespace {

bool has_unknown_batch(const Port& port) { return !port.shape_signature.empty() && port.shape_signature[0] < 0; }

bool is_one_tensor(const Port& port, const std::optional<Shape>& array) {
  const Shape& signature = port.shape_signature.empty() ? port.shape : port.shape_signature;
  return array && std::ranges::equal(signature, *array, [](Index a, Index b) { return is_unknown(a) || a == b; });
}

}  // namespace

bool has_unknown_inner_axis(const Port& port) {
  const Shape& signature = port.shape_signature;
  return !signature.empty() && std::any_of(signature.begin() + 1, signature.end(), is_unknown);
}

bool data_may_decide(std::span<const Port> inputs, const Port& input) {
  const bool batches_may_differ = inputs.size() > 1 && std::ranges::any_of(inputs, has_unknown_batch);
  return batches_may_differ || has_unknown_inner_axis(input);
}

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

std::vector<Shape> shapes_for_arrays(std::span<const Port> inputs,
                                     const std::function<std::optional<Shape>(std::size_t input)>& array_of) {
  std::vector<Shape> as_samples, as_one_run;
  std::vector<std::optional<Index>> counts;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const std::optional<Shape> array = array_of(i);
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

std::vector<Shape> shapes_without_data(std::span<const Port> inputs) {
  return shapes_for_arrays(inputs, [](std::size_t) { return std::nullopt; });
}

}  // namespace circlet
