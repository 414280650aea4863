#include "support/operator_case.h"

namespace circlet::test {
namespace {

Outcome same_values_as(const Shape& shape) {
  return [shape](const NdArrays& in) { return NdArray{shape, in[0].values}; };
}

Options new_shape(const Shape& shape) { return {"ReshapeOptions", {{"new_shape", shape}}}; }

const Cases cases("shape", [] {
  return CaseList{
      {"RESHAPE", {}, {reals({2, 6}), option({3, 4})}, same_values_as({3, 4})},
      {"RESHAPE", new_shape({12}), {reals({2, 6}), option({2, -1, 2})}, same_values_as({2, 3, 2})},
      {"RESHAPE", new_shape({-1}), {reals({2, 3})}, same_values_as({6})},
      {"RESHAPE", new_shape({0}), {reals({1, 1})}, same_values_as({})},
      {"RESHAPE", {}, {integers({4}, -9, 9), option({2, 2})}, same_values_as({2, 2})},
      {"RESHAPE", {}, {reals({2, 6}), option({5, -1})}, Code::ShapeMismatch},
      {"RESHAPE", {}, {reals({2, 6}), option({-1, -1})}, Code::BadOption},
      {"RESHAPE", {}, {reals({2, 6}), integers_of({1}, {12})}, Code::DataDependentShape},
  };
});

}  // namespace
}  // namespace circlet::test
