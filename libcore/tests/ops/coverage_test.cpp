#include <cmath>
#include <set>

#include "catch.h"
#include "ops/registry.h"
#include "support/operator_case.h"
#include "support/run_model.h"

namespace circlet::test {
namespace {

TEST_CASE("every operator that runs has a case that runs it", "[ops]") {
  // These mean nothing alone, and compile/state_test.cpp runs them together.
  std::set<std::string> covered{"VAR_HANDLE", "READ_VARIABLE", "ASSIGN_VARIABLE", "CALL_ONCE"};
  for (const OperatorCase& test : all_cases()) {
    if (!test.outcome.refusal) covered.insert(test.type);
  }
  for (const OperatorDefinition& definition : all_operators()) {
    INFO(definition.type);
    CHECK((definition.lower == nullptr || covered.contains(std::string(definition.type))));
  }
}

TEST_CASE("a wrong operator case is found out", "[ops]") {
  // Within the tolerance of the operand, but with another slope.
  const auto rounded = [](const NdArrays& in) {
    return map(in[0], [](double x) { return std::round(x * 1e5) / 1e5; });
  };
  const std::vector<std::pair<OperatorCase, std::string>> wrong = {
      {{"RELU", {}, {reals_of({1}, {2})}, expect({1}, {3})}, "element 0 is 2"},
      {{"RELU", {}, {reals_of({1}, {2})}, expect({}, {2})}, "has shape [1]"},
      {{"RELU", {}, {reals_of({1}, {2})}, rounded}, "differences give 0"},
      {{"RELU", {}, {reals_of({1}, {0})}, expect({1}, {0})}, "kink"},
      {{"RELU", {}, {reals_of({1}, {2})}, expect({1}, {2}), {.no_gradient = {0}}}, "gets a gradient"},
      {{"RELU", {}, {reals({1})}, Code::BadOption}, "it runs"},
  };
  for (const auto& [test, part] : wrong) {
    const std::string fault = find_fault(test);
    INFO(fault);
    CHECK(fault.find(part) != std::string::npos);
  }
}

TEST_CASE("a built model gives its outputs, loss and gradients", "[ops]") {
  ModelBuilder net;
  const int scale = net.constant({{2}, {3, 4}});
  net.output(net.op("RESHAPE", {net.op("MUL", {net.input({1, 2}), scale}), net.indexes({-1})}));
  const Samples inputs = {{NdArray{{1, 2}, {1, 2}}}};
  CHECK(run_forward(net.model(), inputs)[0][0].values == std::vector<double>{3, 8});
  const Gradients gradients = run_backward(net.model(), {{0, scale}}, inputs, {{filled({2})}});
  CHECK(gradients.loss == 36.5);
  CHECK(gradients.of_tensor[0].values == std::vector<double>{3, 16});
}

}  // namespace
}  // namespace circlet::test
