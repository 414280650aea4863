// Indexes, shapes, and arithmetic on them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace circlet {

using Index = std::int64_t;
using Shape = std::vector<Index>;

// The product of the dimensions, saturating at the largest Index so that a limit can be tested on it.
Index element_count(std::span<const Index> shape);

// "[1,28,28,3]".
std::string to_string(const Shape& shape);

// In elements, for a dense row-major tensor.
Shape dense_strides(const Shape& shape);

}  // namespace circlet
