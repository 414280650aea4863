#include "support/layer_oracles.h"
#include "support/operator_case.h"

namespace circlet::test {
namespace {

NdArray fully_connected(const NdArrays& in, const Options& options) {
  const Index units = in[1].shape[0], width = in[1].shape[1];
  NdArray product = tabulate({std::ssize(in[0].values) / width, units}, [&](const Shape& at) {
    double sum = 0;
    for (Index i = 0; i < width; ++i) sum += in[0].values[at[0] * width + i] * in[1].values[at[1] * width + i];
    return sum;
  });
  if (options.flag("keep_num_dims")) {
    product.shape = in[0].shape;
    product.shape.back() = units;
  }
  return with_bias_and_activation(product, in, options);
}

Options with(const Options::Field& field) { return {"FullyConnectedOptions", {field}}; }

const Cases cases("dense", [] {
  const char* type = "FULLY_CONNECTED";
  return CaseList{
      {type, {}, {reals({1, 7}), reals({19, 7}), reals({19})}, fully_connected},
      {type, {}, {reals({3, 4}), reals({1, 4}), absent()}, fully_connected},
      {type, {}, {reals({2, 3, 2}), reals({5, 4})}, fully_connected},
      {type, with({"keep_num_dims", true}), {reals({2, 3, 4}), reals({5, 4}), reals({5})}, fully_connected},
      {type, with({"keep_num_dims", true}), {reals({4}), reals({3, 4})}, fully_connected},
      {type, with(fused(relu)), {reals({2, 5}), reals({6, 5}), reals({6})}, fully_connected},
      {type, with(fused(relu_n1_to_1)), {reals({2, 5}, -2, 2), reals({6, 5})}, fully_connected},
      {type, {}, {reals_of({1, 2}, {1, 2}), reals_of({2, 2}, {3, 4, 5, 6})}, expect({1, 2}, {11, 17})},
      {type, {}, {reals({1, 5}), reals({2, 4})}, Code::ShapeMismatch},
      {type, with({"keep_num_dims", true}), {reals({2, 2}), reals({2, 4})}, Code::ShapeMismatch},
      {type, {}, {reals({1, 4}), reals({4})}, Code::RankMismatch},
      {type, with({"weights_format", 1}), {reals({1, 4}), reals({2, 4})}, Code::UnsupportedOperator},
  };
});

}  // namespace
}  // namespace circlet::test
