#include <algorithm>
#include <cmath>

#include "support/operator_case.h"

namespace circlet::test {
namespace {

Outcome each(double (*function)(double)) {
  return [function](const NdArrays& in) { return map(in[0], function); };
}

NdArray softmax(const NdArrays& in, const Options& options) {
  const NdArray powers = map(in[0], [&](double x) { return std::exp(options.real("beta") * x); });
  return tabulate(powers.shape, [&](const Shape& index) {
    double sum = 0;
    Shape other = index;
    for (other.back() = 0; powers.contains(other); ++other.back()) sum += powers[other];
    return powers[index] / sum;
  });
}

Options with_beta(double beta) { return {"SoftmaxOptions", {{"beta", beta}}}; }

const Cases cases("activation", [] {
  return CaseList{
      {"RELU", {}, {reals({3, 7})}, each([](double x) { return std::max(x, 0.0); })},
      {"RELU", {}, {reals_of({3}, {-1, 0, 2})}, expect({3}, {0, 0, 2})},
      {"RELU6", {}, {reals({37}, -3, 9)}, each([](double x) { return std::clamp(x, 0.0, 6.0); })},
      {"TANH", {}, {reals({2, 19}, -4, 4)}, each([](double x) { return std::tanh(x); })},
      {"TANH", {}, {reals_of({3}, {-100, 0, 100})}, expect({3}, {-1, 0, 1})},
      {"LOGISTIC", {}, {reals({2, 19}, -8, 8)}, each([](double x) { return 1 / (1 + std::exp(-x)); })},
      {"LOGISTIC", {}, {reals_of({3}, {-200, 0, 200})}, expect({3}, {0, 0.5, 1})},
      {"SOFTMAX", with_beta(1), {reals({3, 10}, -3, 3)}, softmax},
      {"SOFTMAX", with_beta(0.5), {reals({2, 2, 19}, -3, 3)}, softmax},
      {"SOFTMAX", with_beta(1), {reals_of({3}, {1000, 1000, -1000})}, expect({3}, {0.5, 0.5, 0})},
      {"RELU", {}, {reals({2}), reals({2})}, Code::OperandCount},
      {"TANH", {}, {integers({2}, 0, 1)}, Code::TypeMismatch},
      {"SOFTMAX", {}, {reals({2})}, Code::MissingOptions},
      {"SOFTMAX", with_beta(1), {reals({})}, Code::RankMismatch},
  };
});

}  // namespace
}  // namespace circlet::test
