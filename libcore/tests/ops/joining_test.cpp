#include "support/layer_oracles.h"
#include "support/operator_case.h"

namespace circlet::test {
namespace {

NdArray concatenate(const NdArrays& in, const Options& options) {
  const Index axis = (options.integer("axis") + in[0].rank()) % in[0].rank();
  Shape shape = in[0].shape;
  for (std::size_t part = 1; part < in.size(); ++part) shape[axis] += in[part].shape[axis];
  const auto element = [&](Shape index) {
    std::size_t part = 0;
    while (!in[part].contains(index)) index[axis] -= in[part++].shape[axis];
    return in[part][index];
  };
  return with_activation(tabulate(shape, element), options);
}

Options along(Index axis, Activation activation = linear) {
  return {"ConcatenationOptions", {{"axis", axis}, fused(activation)}};
}

Options packing(Index count, Index axis) { return {"PackOptions", {{"values_count", count}, {"axis", axis}}}; }
Options unpacking(Index count, Index axis) { return {"UnpackOptions", {{"num", count}, {"axis", axis}}}; }

const Cases joining_cases("joining", [] {
  const char* type = "CONCATENATION";
  const OperandSpec square = reals_of({2, 2}, {1, 2, 3, 4});
  const Options in_two{"SplitVOptions", {{"num_splits", Index{2}}}};
  const CaseDetails two_floats{.outputs = {{TensorType::Float32}, {TensorType::Float32}}};
  return CaseList{
      {type, along(0), {reals({2, 3}), reals({1, 3})}, concatenate},
      {type, along(1), {reals({2, 1, 3}), reals({2, 3, 3}), reals({2, 2, 3})}, concatenate},
      {type, along(-1, relu), {reals({2, 3}), reals({2, 4})}, concatenate},
      {type, along(1), {reals({2, 0}), reals({2, 3})}, concatenate},
      {type, along(0), {reals({3})}, concatenate},
      {type, along(0), {integers({2}, -9, 9), integers({3}, -9, 9)}, concatenate},
      {type, along(2), {reals({2, 3}), reals({2, 3})}, Code::BadOption},
      {type, along(0), {reals({2, 3}), reals({2, 4})}, Code::ShapeMismatch},
      {type, along(0), {reals({2, 3}), reals({3})}, Code::RankMismatch},
      {"PACK", packing(2, -1), {reals_of({2}, {1, 2}), reals_of({2}, {3, 4})}, expect({2, 2}, {1, 3, 2, 4})},
      {"PACK", packing(2, 0), {integers_of({}, {1}), integers_of({}, {3})}, expect({2}, {1, 3})},
      {"PACK", packing(3, 0), {reals({2}), reals({2})}, Code::OperandCount},
      {"UNPACK", unpacking(2, -1), {square}, NdArrays{{{2}, {1, 3}}, {{2}, {2, 4}}}},
      {"UNPACK", unpacking(1, 0), {square}, Code::ShapeMismatch},
      {"SPLIT",
       {"SplitOptions", {{"num_splits", Index{2}}}},
       {option({}, {1}), square},
       NdArrays{{{2, 1}, {1, 3}}, {{2, 1}, {2, 4}}},
       two_floats},
      {"SPLIT_V",
       in_two,
       {reals_of({3}, {1, 2, 3}), option({-1, 1}), option({}, {0})},
       NdArrays{{{2}, {1, 2}}, {{1}, {3}}}},
      {"SPLIT_V", in_two, {reals({3}), option({1, 1}), option({}, {0})}, Code::ShapeMismatch, two_floats},
      {"SPLIT_V", in_two, {reals({3}), option({-1, -1}), option({}, {0})}, Code::BadOption, two_floats},
  };
});

}  // namespace
}  // namespace circlet::test
