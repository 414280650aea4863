#include "support/operator_case.h"

namespace circlet::test {
namespace {

NdArray mean(const NdArrays& in, const Options& options) {
  const NdArray& x = in[0];
  Shape marked = x.shape;  // with -1 on the reduced axes
  for (const Index axis : in[1].integers()) marked[(axis + x.rank()) % x.rank()] = -1;
  Shape kept = marked;
  for (Index& size : kept) size = size < 0 ? 1 : size;

  NdArray result = filled(kept);
  const double share = static_cast<double>(result.values.size()) / static_cast<double>(x.values.size());
  for_each_index(x.shape, [&](const Shape& index) {
    Shape to = index;
    for (int axis = 0; axis < x.rank(); ++axis) to[axis] %= kept[axis];
    result[to] += x[index] * share;
  });
  std::erase(marked, -1);
  if (!options.flag("keep_dims")) result.shape = marked;
  return result;
}

const Cases cases("reduction", [] {
  const Options keep_dims{"ReducerOptions", {{"keep_dims", true}}};
  return CaseList{
      {"MEAN", {}, {reals({2, 3, 2, 17}), option({1, 2})}, mean},
      {"MEAN", keep_dims, {reals({3, 19}), option({-1})}, mean},
      {"MEAN", keep_dims, {reals({2, 3, 4, 2}), option({2, 0, -2})}, mean},
      {"MEAN", {}, {reals({3, 4}), option({0, 1})}, mean},
      {"MEAN", {}, {reals({3, 4}), option({}, {0})}, mean},
      {"MEAN", {}, {reals({3, 4}), option({0}, {})}, mean},
      {"MEAN", {}, {reals({3, 4}), option({2})}, Code::BadOption},
      {"MEAN", {}, {reals({3, 4}), reals({1})}, Code::TypeMismatch},
  };
});

}  // namespace
}  // namespace circlet::test
