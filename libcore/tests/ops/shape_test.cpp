#include "support/operator_case.h"

namespace circlet::test {
namespace {

Outcome same_values_as(const Shape& shape) {
  return [shape](const NdArrays& in) { return NdArray{shape, in[0].values}; };
}

Options new_shape(const Shape& shape) { return {"ReshapeOptions", {{"new_shape", shape}}}; }

Options squeezing(const Shape& axes) { return {"SqueezeOptions", {{"squeeze_dims", axes}}}; }

CaseDetails reports_sizes() { return {.outputs = {{TensorType::Int32}}, .no_gradient = InputSet::all()}; }

const Cases shape_cases("shape", [] {
  return CaseList{
      {"RESHAPE", {}, {reals({2, 6}), option({3, 4})}, same_values_as({3, 4})},
      {"RESHAPE", new_shape({12}), {reals({2, 6}), option({2, -1, 2})}, same_values_as({2, 3, 2})},
      {"RESHAPE", new_shape({-1}), {reals({2, 3})}, same_values_as({6})},
      {"RESHAPE", new_shape({0}), {reals({1, 1})}, same_values_as({})},
      {"RESHAPE", {}, {integers({4}, -9, 9), option({2, 2})}, same_values_as({2, 2})},
      {"RESHAPE", {}, {reals({2, 6}), option({5, -1})}, Code::ShapeMismatch},
      {"RESHAPE", {}, {reals({2, 6}), option({-1, -1})}, Code::BadOption},
      {"RESHAPE", {}, {reals({2, 6}), integers_of({1}, {12})}, Code::DataDependentShape},
      {"SQUEEZE", {}, {reals({1, 2, 1, 3})}, same_values_as({2, 3})},
      {"SQUEEZE", squeezing({-2}), {reals({1, 2, 1, 3})}, same_values_as({1, 2, 3})},
      {"SQUEEZE", squeezing({1}), {reals({1, 2})}, Code::ShapeMismatch},
      {"EXPAND_DIMS", {}, {reals({2, 3}), option({}, {-1})}, same_values_as({2, 3, 1})},
      {"EXPAND_DIMS", {}, {reals({}), option({1}, {1})}, Code::BadOption},
      {"SHAPE", {}, {integers({2, 3}, 0, 9)}, expect({2}, {2, 3}), reports_sizes()},
      {"RANK", {}, {integers({2, 3}, 0, 9)}, expect({}, {2}), reports_sizes()},
      {"BROADCAST_ARGS", {}, {option({4, 1, 3}), option({2, 1})}, expect({3}, {4, 2, 3})},
      {"BROADCAST_ARGS", {}, {option({4, 3}), option({2, 1})}, Code::ShapeMismatch},
  };
});

}  // namespace
}  // namespace circlet::test
