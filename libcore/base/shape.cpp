#include "base/shape.h"

#include <algorithm>
#include <limits>

namespace circlet {

Index element_count(std::span<const Index> shape) {
  if (std::ranges::find(shape, 0) != shape.end()) return 0;
  Index count = 1;
  for (const Index size : shape) {
    if (__builtin_mul_overflow(count, size, &count)) return std::numeric_limits<Index>::max();
  }
  return count;
}

std::string to_string(const Shape& shape) {
  std::string text = "[";
  for (const Index size : shape) text += (text.size() > 1 ? "," : "") + std::to_string(size);
  return text + "]";
}

Shape dense_strides(const Shape& shape) {
  Shape strides(shape.size(), 1);
  if (element_count(shape) == 0) return strides;
  for (std::size_t axis = shape.size(); axis > 1; --axis) strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  return strides;
}

}  // namespace circlet
