#include "support/nd_array.h"

#include <algorithm>
#include <stdexcept>

namespace circlet::test {
namespace {

Index offset_of(const NdArray& array, const Shape& index) {
  if (!array.contains(index)) throw std::out_of_range(to_string(index) + " is outside " + to_string(array.shape));
  Index offset = 0;
  for (std::size_t axis = 0; axis < index.size(); ++axis) offset = offset * array.shape[axis] + index[axis];
  return offset;
}

}  // namespace

double& NdArray::operator[](const Shape& index) { return values.at(offset_of(*this, index)); }
double NdArray::operator[](const Shape& index) const { return values.at(offset_of(*this, index)); }

double NdArray::broadcast_at(const Shape& index) const {
  Shape own(index.end() - rank(), index.end());
  for (int axis = 0; axis < rank(); ++axis) {
    if (shape[axis] == 1) own[axis] = 0;
  }
  return (*this)[own];
}

bool NdArray::contains(const Shape& index) const {
  if (index.size() != shape.size()) return false;
  for (std::size_t axis = 0; axis < index.size(); ++axis) {
    if (index[axis] < 0 || index[axis] >= shape[axis]) return false;
  }
  return true;
}

NdArray filled(const Shape& shape, double value) { return {shape, std::vector<double>(element_count(shape), value)}; }

void for_each_index(const Shape& shape, const std::function<void(const Shape&)>& visit) {
  Shape index(shape.size());
  for (Index left = element_count(shape); left > 0; --left) {
    visit(index);
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      if (++index[axis] < shape[axis]) break;
      index[axis] = 0;
    }
  }
}

NdArray tabulate(const Shape& shape, const std::function<double(const Shape&)>& element) {
  NdArray result{shape};
  for_each_index(shape, [&](const Shape& index) { result.values.push_back(element(index)); });
  return result;
}

NdArray map(NdArray x, const std::function<double(double)>& function) {
  for (double& value : x.values) value = function(value);
  return x;
}

NdArray zip(const NdArray& a, const NdArray& b, const std::function<double(double, double)>& function) {
  if (a.shape == b.shape) {  // the recurrent oracles' inner loop
    NdArray result = a;
    std::ranges::transform(a.values, b.values, result.values.begin(), function);
    return result;
  }
  Shape shape = a.rank() > b.rank() ? a.shape : b.shape;
  const Shape& shorter = a.rank() > b.rank() ? b.shape : a.shape;
  for (std::size_t back = 1; back <= shorter.size(); ++back) {
    if (Index& size = shape[shape.size() - back]; size == 1) size = shorter[shorter.size() - back];
  }
  return tabulate(shape, [&](const Shape& index) { return function(a.broadcast_at(index), b.broadcast_at(index)); });
}

}  // namespace circlet::test
