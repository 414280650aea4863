// Tensors in double, and the plain loops that oracles are written with.
#pragma once

#include <functional>
#include <vector>

#include "base/shape.h"

namespace circlet::test {

struct NdArray {
  Shape shape;
  std::vector<double> values;

  // Both throw if the index is outside the shape.
  double& operator[](const Shape& index);
  double operator[](const Shape& index) const;
  // By NumPy's rule: leading axes are ignored, and so are those of size 1.
  double broadcast_at(const Shape& index) const;

  bool contains(const Shape& index) const;
  int rank() const { return static_cast<int>(shape.size()); }
  Shape integers() const { return {values.begin(), values.end()}; }
};

using NdArrays = std::vector<NdArray>;

NdArray filled(const Shape& shape, double value = 0);
// In row-major order.
void for_each_index(const Shape& shape, const std::function<void(const Shape&)>& visit);
NdArray tabulate(const Shape& shape, const std::function<double(const Shape&)>& element);
NdArray map(NdArray x, const std::function<double(double)>& function);
// Broadcasts.
NdArray zip(const NdArray& a, const NdArray& b, const std::function<double(double, double)>& function);

}  // namespace circlet::test
