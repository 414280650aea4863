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

NdArray shuffled(NdArrays in, const Options& options) {
  const NdArray stored{{in[1].shape[0] / 16, in[1].shape[1], 16}, in[1].values};
  in[1] = tabulate(in[1].shape, [&](const Shape& at) { return stored[{at[0] / 16, at[1], at[0] % 16}]; });
  return fully_connected(in, options);
}

NdArray adjoint_if(bool adjoint, const NdArray& x) {
  const auto swapped = [&](Shape index) {
    if (adjoint) std::swap(index.back(), index[index.size() - 2]);
    return index;
  };
  return tabulate(swapped(x.shape), [&](const Shape& at) { return x[swapped(at)]; });
}

NdArray batch_matmul(const NdArrays& in, const Options& options) {
  NdArray a = adjoint_if(options.flag("adjoint_lhs"), in[0]);
  NdArray b = adjoint_if(options.flag("adjoint_rhs"), in[1]);
  a.shape.push_back(1);
  b.shape.insert(b.shape.end() - 2, 1);
  const NdArray terms = zip(a, b, std::multiplies());  // [..., m, k, n]
  const auto without_k = [](Shape index) {
    index.erase(index.end() - 2);
    return index;
  };
  NdArray product = filled(without_k(terms.shape));
  for_each_index(terms.shape, [&](const Shape& at) { product[without_k(at)] += terms[at]; });
  return product;
}

Options adjoints(bool left, bool right) {
  return {"BatchMatMulOptions", {{"adjoint_lhs", left}, {"adjoint_rhs", right}}};
}

Options with(const Options::Field& field) { return {"FullyConnectedOptions", {field}}; }

const Cases dense_cases("dense", [] {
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
      {type, with({"weights_format", 127}), {reals({2, 3}), reals({32, 3})}, shuffled},
      {"BATCH_MATMUL", {}, {reals({2, 3, 4}), reals({4, 5})}, batch_matmul},
      {"BATCH_MATMUL", adjoints(true, false), {reals({2, 1, 4, 3}), reals({3, 4, 2})}, batch_matmul},
      {"BATCH_MATMUL", adjoints(false, true), {reals({2, 3, 4}), reals({2, 5, 4})}, batch_matmul},
      {"BATCH_MATMUL", adjoints(true, true), {reals({4, 1}), reals({2, 3, 4})}, batch_matmul},
      {"BATCH_MATMUL", {}, {reals({2, 0}), reals({0, 3})}, batch_matmul},
      {"BATCH_MATMUL", {}, {reals({3, 4}), reals({3, 4})}, Code::ShapeMismatch},
      {"BATCH_MATMUL", {}, {reals({2, 1, 1}), reals({3, 1, 1})}, Code::ShapeMismatch},
      {"BATCH_MATMUL", {}, {reals({4}), reals({4, 2})}, Code::RankMismatch},
  };
});

}  // namespace
}  // namespace circlet::test
