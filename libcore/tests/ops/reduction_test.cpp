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

Options scan(bool exclusive, bool reverse) {
  return {"CumsumOptions", {{"exclusive", exclusive}, {"reverse", reverse}}};
}

NdArray cumsum(const NdArrays& in, const Options& options) {
  const NdArray& x = in[0];
  const Index axis = (in[1].integers()[0] + x.rank()) % x.rank();
  return tabulate(x.shape, [&](Shape at) {
    double sum = options.flag("exclusive") ? -x[at] : 0;
    for (; x.contains(at); at[axis] += options.flag("reverse") ? 1 : -1) sum += x[at];
    return sum;
  });
}

const Cases ordering_cases("ordering", [] {
  const OperandSpec tied = integers_of({2, 3}, {4, 9, 9, 4, 1, 1});
  const OperandSpec x = reals_of({2, 3}, {1, 3, 2, 6, -5, 4});
  const CaseDetails index = {.outputs = {{TensorType::Int64}}, .no_gradient = {0}};
  const CaseDetails both = {.outputs = {{TensorType::Float32}, {TensorType::Int32}}};
  return CaseList{
      {"ARG_MAX", {}, {tied, option({-1})}, expect({2}, {1, 0}), index},
      {"ARG_MAX", {}, {x, option({}, {0})}, expect({3}, {1, 0, 1}), index},
      {"ARG_MIN", {}, {tied, option({1})}, expect({2}, {0, 1}), index},
      {"ARG_MIN", {}, {x, option({2})}, Code::BadOption, index},
      {"ARG_MAX", {}, {reals({2, 0}), option({1})}, Code::ShapeMismatch, index},
      {"TOPK_V2", {}, {x, option({}, {2})}, NdArrays{{{2, 2}, {3, 2, 6, 4}}, {{2, 2}, {1, 2, 0, 2}}}, both},
      {"TOPK_V2", {}, {tied, option({}, {3})}, NdArrays{{{2, 3}, {9, 9, 4, 4, 1, 1}}, {{2, 3}, {1, 2, 0, 0, 1, 2}}}},
      {"TOPK_V2", {}, {x, option({}, {4})}, Code::ShapeMismatch, both},
  };
});

const Cases reduction_cases("reduction", [] {
  const Options keep_dims{"ReducerOptions", {{"keep_dims", true}}};
  const OperandSpec x = reals_of({2, 3}, {1, -3, 2, 0, 0.5, 4});
  const OperandSpec bools = integers_of({3, 2}, {0, 0, 0, 1, 1, 1}, TensorType::Bool);
  return CaseList{
      {"SUM", keep_dims, {x, option({1})}, expect({2, 1}, {0, 4.5})},
      {"SUM", {}, {integers_of({3}, {2, 3, 4}), option({0})}, expect({}, {9})},
      {"REDUCE_PROD", {}, {x, option({1})}, expect({2}, {-6, 0})},
      {"REDUCE_PROD", {}, {integers_of({3}, {2, 3, 4}), option({0})}, expect({}, {24})},
      {"REDUCE_MAX", {}, {x, option({0})}, expect({3}, {1, 0.5, 4})},
      {"REDUCE_MIN", {}, {x, option({0, 1})}, expect({}, {-3})},
      {"REDUCE_ANY", {}, {bools, option({1})}, expect({3}, {0, 1, 1})},
      {"REDUCE_ALL", {}, {bools, option({1})}, expect({3}, {0, 0, 1})},
      {"REDUCE_ALL", {}, {integers_of({0}, {}, TensorType::Bool), option({0})}, expect({}, {1})},
      {"REDUCE_ANY", {}, {x, option({0})}, Code::TypeMismatch},
      {"CUMSUM", {}, {reals({2, 4, 3}), option({}, {1})}, cumsum},
      {"CUMSUM", scan(true, false), {reals({2, 4}), option({}, {-1})}, cumsum},
      {"CUMSUM", scan(false, true), {integers({4, 2}, -9, 9), option({}, {0})}, cumsum},
      {"CUMSUM", scan(true, true), {reals({2, 4, 3}), option({}, {1})}, cumsum},
      {"CUMSUM", {}, {reals({2}), option({}, {1})}, Code::BadOption},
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
