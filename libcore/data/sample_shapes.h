// How a data file's shape lines up with a port's. Axes of 1 may be absent from a file, or extra.
#pragma once

#include <optional>
#include <span>

#include "base/shape.h"

namespace circlet {

// One sample's share of a tensor that holds `samples_per_run` of them along axis 0.
Shape sample_shape(Shape tensor, Index samples_per_run);

// The shape of `count` samples joined along axis 0.
Shape joined_shape(Shape sample, Index count);

// How many samples the array holds, stacked on a new axis 0 or joined along their own; nothing if it does not fit.
std::optional<Index> count_samples(std::span<const Index> array, std::span<const Index> sample);

// The signature with each -1 replaced by the matching dimension of `sizes`; nothing if they do not fit.
std::optional<Shape> fill_signature(std::span<const Index> signature, std::span<const Index> sizes);

}  // namespace circlet
