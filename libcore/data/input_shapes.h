// Filling in the sizes that a model's inputs leave open, for the sources of data.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "model/port.h"

namespace circlet {

// Of a size in a shape signature.
inline bool is_unknown(Index size) { return size < 0; }
bool has_unknown_inner_axis(const Port& port);

// Opening a file can mean unpacking it, so it is done only where the shape of this one of the inputs may depend on it.
bool data_may_decide(std::span<const Port> inputs, const Port& input);

// The port's shape if the array holds samples along axis 0. Where it cannot, Dataset will say so.
Shape shape_for_samples(const Port& port, const std::optional<Shape>& array);

// Likewise for all inputs, unless their arrays can only be one run of the model.
std::vector<Shape> shapes_for_arrays(std::span<const Port> inputs,
                                     const std::function<std::optional<Shape>(std::size_t input)>& array_of);
std::vector<Shape> shapes_without_data(std::span<const Port> inputs);

}  // namespace circlet
