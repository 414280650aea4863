#include "support/operator_case.h"

namespace circlet::test {
namespace {

NdArray pad(const NdArrays& in) {
  const Shape pairs = in[1].integers();
  Shape shape = in[0].shape;
  for (std::size_t i = 0; i < pairs.size(); ++i) shape[i / 2] += pairs[i];
  return tabulate(shape, [&](Shape index) {
    for (std::size_t axis = 0; axis < index.size(); ++axis) index[axis] -= pairs[2 * axis];
    if (in[0].contains(index)) return in[0][index];
    return in.size() > 2 ? in[2].values[0] : 0;
  });
}

Options mirror(Index mode) { return {"MirrorPadOptions", {{"mode", mode}}}; }

const Cases padding_cases("padding", [] {
  return CaseList{
      {"PAD", {}, {reals({1, 3, 2, 3}), option({4, 2}, {0, 0, 1, 2, 0, 1, 0, 0})}, pad},
      {"PAD", {}, {reals({2, 3}), option({2, 2}, {1, 0, 2, 3}, TensorType::Int64)}, pad},
      {"PAD", {}, {reals({3}), option({1, 2}, {0, 0})}, pad},
      {"PAD", {}, {integers({3}, -9, 9), option({1, 2}, {2, 1})}, pad},
      {"PAD", {}, {reals({3}), option({1, 2}, {-1, 0})}, Code::BadOption},
      {"PAD", {}, {reals({3, 2}), option({1, 2}, {1, 1})}, Code::ShapeMismatch},
      {"PAD", {}, {reals({3}), integers({1, 2}, 0, 1)}, Code::DataDependentShape},
      {"PADV2", {}, {reals({2, 3}), option({2, 2}, {1, 0, 2, 1}), reals({1})}, pad},
      {"PADV2", {}, {integers({2}, -9, 9), option({1, 2}, {1, 2}), integers_of({}, {16777217})}, pad},
      {"PADV2", {}, {reals({2}), option({1, 2}, {1, 2}), reals({2})}, Code::ShapeMismatch},
      {"MIRROR_PAD", mirror(0), {reals_of({3}, {1, 2, 3}), option({1, 2}, {2, 1})}, expect({6}, {3, 2, 1, 2, 3, 2})},
      {"MIRROR_PAD",
       mirror(1),
       {reals_of({2, 2}, {1, 2, 3, 4}), option({2, 2}, {1, 0, 0, 2})},
       expect({3, 4}, {1, 2, 2, 1, 1, 2, 2, 1, 3, 4, 4, 3})},
      {"MIRROR_PAD", mirror(0), {reals({3}), option({1, 2}, {3, 0})}, Code::ShapeMismatch},
  };
});

}  // namespace
}  // namespace circlet::test
