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

const Cases cases("joining", [] {
  const char* type = "CONCATENATION";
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
  };
});

}  // namespace
}  // namespace circlet::test
