#include "data/sample_shapes.h"

namespace circlet {

Shape sample_shape(Shape tensor, Index samples_per_run) {
  if (!tensor.empty()) tensor[0] /= samples_per_run;
  return tensor;
}

Shape joined_shape(Shape sample, Index count) {
  if (sample.empty()) return count == 1 ? Shape{} : Shape{count};
  sample[0] *= count;
  return sample;
}

std::optional<Index> count_samples(std::span<const Index> array, std::span<const Index> sample) {
  if (!array.empty()) {
    if (fill_signature(sample, array.subspan(1))) return array[0];
    const bool has_whole_samples = !sample.empty() && sample[0] > 0 && array[0] % sample[0] == 0;
    if (has_whole_samples && fill_signature(sample.subspan(1), array.subspan(1))) return array[0] / sample[0];
  }
  if (fill_signature(sample, array)) return 1;
  return std::nullopt;
}

std::optional<Shape> fill_signature(std::span<const Index> signature, std::span<const Index> sizes) {
  if (signature.empty() && sizes.empty()) return Shape{};
  const auto starting_with = [&](Index size, std::span<const Index> remaining_sizes) {
    auto shape = fill_signature(signature.subspan(1), remaining_sizes);
    if (shape) shape->insert(shape->begin(), size);
    return shape;
  };
  if (!signature.empty() && !sizes.empty() && (signature[0] == sizes[0] || signature[0] < 0)) {
    // Two equal axes can always be paired, so only an unknown one leaves another way to try.
    if (auto shape = starting_with(sizes[0], sizes.subspan(1)); shape || signature[0] >= 0) return shape;
  }
  if (!signature.empty() && signature[0] == 1) return starting_with(1, sizes);
  if (!sizes.empty() && sizes[0] == 1) return fill_signature(signature, sizes.subspan(1));
  return std::nullopt;
}

}  // namespace circlet
