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

// The product of all dimensions but the last, of which there is one.
inline Index rows_before_last_axis(const Shape& shape) {
  return element_count(std::span(shape).first(shape.size() - 1));
}

// "[1,28,28,3]".
std::string to_string(const Shape& shape);

// In elements, for a dense row-major tensor.
Shape dense_strides(const Shape& shape);

}  // namespace circlet
