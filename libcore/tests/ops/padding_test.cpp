#include "support/operator_case.h"

namespace circlet::test {
namespace {

NdArray pad(const NdArrays& in) {
  const Shape pairs = in[1].integers();
  Shape shape = in[0].shape;
  for (std::size_t i = 0; i < pairs.size(); ++i) shape[i / 2] += pairs[i];
  return tabulate(shape, [&](Shape index) {
    for (std::size_t axis = 0; axis < index.size(); ++axis) index[axis] -= pairs[2 * axis];
    return in[0].contains(index) ? in[0][index] : 0;
  });
}

const Cases cases("padding", [] {
  return CaseList{
      {"PAD", {}, {reals({1, 3, 2, 3}), option({4, 2}, {0, 0, 1, 2, 0, 1, 0, 0})}, pad},
      {"PAD", {}, {reals({2, 3}), option({2, 2}, {1, 0, 2, 3}, TensorType::Int64)}, pad},
      {"PAD", {}, {reals({3}), option({1, 2}, {0, 0})}, pad},
      {"PAD", {}, {integers({3}, -9, 9), option({1, 2}, {2, 1})}, pad},
      {"PAD", {}, {reals({3}), option({1, 2}, {-1, 0})}, Code::BadOption},
      {"PAD", {}, {reals({3, 2}), option({1, 2}, {1, 1})}, Code::ShapeMismatch},
      {"PAD", {}, {reals({3}), integers({1, 2}, 0, 1)}, Code::DataDependentShape},
  };
});

}  // namespace
}  // namespace circlet::test
