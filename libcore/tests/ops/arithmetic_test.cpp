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

const Cases cases("arithmetic", [] {
  CaseList list;
  add_cases(list, "ADD", "AddOptions", combine<std::plus<>>);
  add_cases(list, "SUB", "SubOptions", combine<std::minus<>>);
  add_cases(list, "MUL", "MulOptions", combine<std::multiplies<>>);
  return list;
});

}  // namespace
}  // namespace circlet::test
