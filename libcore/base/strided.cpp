#include "base/strided.h"

namespace circlet {

Strided Strided::sliced(int axis, Index first, Index count, Index step) const {
  Strided result = *this;
  if (count > 0) result.offset += first * strides[axis];
  if (count > 1) result.strides[axis] *= step;
  result.shape[axis] = count;
  return result;
}

Strided Strided::permuted(const Shape& order) const {
  Strided result{.offset = offset};
  for (const Index axis : order) {
    result.shape.push_back(shape[axis]);
    result.strides.push_back(strides[axis]);
  }
  return result;
}

Strided Strided::broadcast(const Shape& to) const {
  Strided result{to, Shape(to.size(), 0), offset};
  for (std::size_t back = 1; back <= shape.size() && back <= to.size(); ++back) {
    if (shape[shape.size() - back] != 1) result.strides[to.size() - back] = strides[shape.size() - back];
  }
  return result;
}

bool Strided::is_contiguous() const {
  const Shape dense = dense_strides(shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1 && strides[axis] != dense[axis]) return false;
  }
  return true;
}

bool Strided::repeats() const {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1 && strides[axis] == 0) return true;
  }
  return false;
}

}  // namespace circlet
