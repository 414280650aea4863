#include <algorithm>
#include <cmath>
#include <numbers>

#include "support/operator_case.h"

namespace circlet::test {
namespace {

Outcome each(double (*function)(double)) {
  return [function](const NdArrays& in) { return map(in[0], function); };
}

NdArray softmax(const NdArrays& in, const Options& options) {
  const NdArray powers =
      map(in[0], [&](double x) { return std::exp((options.find("beta") ? options.real("beta") : 1) * x); });
  return tabulate(powers.shape, [&](const Shape& index) {
    double sum = 0;
    Shape other = index;
    for (other.back() = 0; powers.contains(other); ++other.back()) sum += powers[other];
    return powers[index] / sum;
  });
}

NdArray log_softmax(const NdArrays& in) {
  return map(softmax(in, {}), [](double x) { return std::log(x); });
}

NdArray prelu(const NdArrays& in) {
  return zip(in[0], in[1], [](double x, double alpha) { return x < 0 ? alpha * x : x; });
}

double gelu(double x) { return x * std::erfc(-x / std::numbers::sqrt2) / 2; }
double gelu_tanh(double x) {
  return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))) / 2;
}

Options with_beta(double beta) { return {"SoftmaxOptions", {{"beta", beta}}}; }

const Cases activation_cases("activation", [] {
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
      {"LOG_SOFTMAX", {}, {reals({3, 10}, -3, 3)}, log_softmax},
      {"LOG_SOFTMAX", {}, {reals({2, 3}, 200, 203)}, log_softmax},
      {"RELU_N1_TO_1", {}, {reals({19}, -2, 2)}, each([](double x) { return std::clamp(x, -1.0, 1.0); })},
      {"RELU_0_TO_1", {}, {reals({19}, -1, 2)}, each([](double x) { return std::clamp(x, 0.0, 1.0); })},
      {"ELU", {}, {reals({19}, -3, 3)}, each([](double x) { return x < 0 ? std::expm1(x) : x; })},
      {"HARD_SWISH", {}, {reals({19}, -5, 5)}, each([](double x) { return x * std::clamp(x + 3, 0.0, 6.0) / 6; })},
      {"GELU", {}, {reals({19}, -4, 4)}, each(gelu)},
      {"GELU", {"GeluOptions", {{"approximate", true}}}, {reals({19}, -4, 4)}, each(gelu_tanh)},
      {"LEAKY_RELU", {"LeakyReluOptions", {{"alpha", 0.25}}}, {reals({19})}, each([](double x) {
         return x < 0 ? x / 4 : x;
       })},
      {"PRELU", {}, {reals({2, 3, 4}), reals({1, 4})}, prelu},
      {"PRELU", {}, {reals({2, 3}), reals({2})}, Code::ShapeMismatch},
      {"RELU", {}, {reals({2}), reals({2})}, Code::OperandCount},
      {"TANH", {}, {integers({2}, 0, 1)}, Code::TypeMismatch},
      {"SOFTMAX", {}, {reals({2})}, Code::MissingOptions},
      {"SOFTMAX", with_beta(1), {reals({})}, Code::RankMismatch},
  };
});

}  // namespace
}  // namespace circlet::test
