#include <cmath>

#include "support/layer_oracles.h"
#include "support/operator_case.h"

namespace circlet::test {
namespace {

template <class Function>
NdArray combine(const NdArrays& in, const Options& options) {
  return with_activation(zip(in[0], in[1], Function()), options);
}

void add_cases(CaseList& list, const char* type, std::string_view table, const Outcome& oracle) {
  const std::vector<std::pair<Shape, Shape>> shapes = {{{2, 19}, {2, 19}},
                                                       {{2, 3, 5}, {5}},
                                                       {{5}, {2, 3, 5}},
                                                       {{3, 4}, {}},
                                                       {{}, {}},
                                                       {{3, 1}, {1, 4}},
                                                       {{0, 3}, {3}},
                                                       {{2, 1, 3, 1, 2}, {2, 1, 2, 2}},
                                                       {{2, 2, 3, 4}, {2, 1, 1, 4}}};
  for (const auto& [a, b] : shapes) list.push_back({type, {}, {reals(a), reals(b)}, oracle});
  for (const Activation activation : {relu, relu_n1_to_1, relu6, fused_tanh}) {
    list.push_back({type, {table, {fused(activation)}}, {reals({4, 5}, -5, 5), reals({5}, -4, 4)}, oracle});
  }
  list.push_back({type, {}, {integers({2, 3}, -9, 9), integers({3}, -9, 9)}, oracle});
  list.push_back({type, {}, {reals({2, 3}), reals({2})}, Code::ShapeMismatch});
  list.push_back({type, {}, {reals({2}), integers({2}, 0, 1)}, Code::TypeMismatch});
  list.push_back({type, {}, {reals({2}), absent()}, Code::OperandCount});
  list.push_back({type, {table, {fused(sign_bit)}}, {reals({2}), reals({2})}, Code::UnsupportedOperator});
}

Outcome pairwise(double (*function)(double, double)) {
  return [function](const NdArrays& in) { return zip(in[0], in[1], function); };
}

NdArray add_three(const NdArrays& in) { return zip(zip(in[0], in[1], std::plus()), in[2], std::plus()); }

const Cases arithmetic_cases("arithmetic", [] {
  const std::vector mixed = {reals({2, 5}, -4, 4), reals({5}, 0.5, 2)};
  const std::vector whole = {integers_of({4}, {7, -7, 7, -7}), integers_of({4}, {2, 2, -2, -2})};
  const std::vector bools = {integers_of({3}, {0, 1, 1}, TensorType::Bool),
                             integers_of({3}, {0, 0, 1}, TensorType::Bool)};
  const Outcome power = pairwise([](double a, double b) { return std::pow(a, b); });
  CaseList list{
      {"ADD", {}, bools, expect({3}, {0, 1, 1})},
      {"MUL", {}, bools, expect({3}, {0, 0, 1})},
      {"DIV", {"DivOptions", {fused(relu_n1_to_1)}}, mixed, combine<std::divides<>>},
      {"DIV", {}, whole, expect({4}, {3, -3, -3, 3})},
      {"FLOOR_DIV", {}, whole, expect({4}, {3, -4, -4, 3})},
      {"FLOOR_DIV", {}, mixed, pairwise([](double a, double b) { return std::floor(a / b); }), {.no_gradient = {0, 1}}},
      {"FLOOR_MOD", {}, whole, expect({4}, {1, 1, -1, -1})},
      {"FLOOR_MOD", {}, mixed, pairwise([](double a, double b) { return a - b * std::floor(a / b); })},
      {"MAXIMUM", {}, mixed, pairwise([](double a, double b) { return std::max(a, b); })},
      {"MINIMUM", {}, mixed, pairwise([](double a, double b) { return std::min(a, b); })},
      {"SQUARED_DIFFERENCE", {}, mixed, pairwise([](double a, double b) { return (a - b) * (a - b); })},
      {"ATAN2", {}, mixed, pairwise([](double a, double b) { return std::atan2(a, b); })},
      {"ATAN2", {}, whole, Code::TypeMismatch},
      {"POW", {}, {reals({2, 5}, 0.5, 2), reals({5}, -2, 2)}, power},
      {"POW", {}, {reals({5}), option({1, 1}, {2}, TensorType::Float32)}, power},
      {"POW", {}, {reals({5}), option({}, {3}, TensorType::Float32)}, power},
      {"POW", {}, {integers({5}, -4, 4), integers({5}, 0, 3)}, power},
      {"ADD_N", {}, {reals({2, 3}), reals({2, 3}), reals({2, 3})}, add_three},
      {"ADD_N", {}, {reals({2}), reals({1})}, Code::ShapeMismatch},
  };
  add_cases(list, "ADD", "AddOptions", combine<std::plus<>>);
  add_cases(list, "SUB", "SubOptions", combine<std::minus<>>);
  add_cases(list, "MUL", "MulOptions", combine<std::multiplies<>>);
  return list;
});

}  // namespace
}  // namespace circlet::test
