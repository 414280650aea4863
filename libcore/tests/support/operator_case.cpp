#include "support/operator_case.h"

#include <map>

#include "catch.h"

namespace circlet::test {
namespace {

// By the name of their test.
std::map<std::string, CaseList (*)()>& case_lists() {
  static std::map<std::string, CaseList (*)()> lists;
  return lists;
}

void check_current_list() {
  int number = 0;
  for (const OperatorCase& test : case_lists().at(Catch::getResultCapture().getCurrentTestName())()) {
    std::string shapes;
    for (const OperandSpec& operand : test.operands) shapes += " " + to_string(operand.shape);
    INFO(test.declared.file_name() << ":" << test.declared.line() << ": case " << number++ << ", " << test.type
                                   << shapes);
    const std::string fault = find_fault(test);
    INFO(fault);
    CHECK(fault.empty());
  }
}

}  // namespace

OperandSpec reals(const Shape& shape, double low, double high) { return {.shape = shape, .low = low, .high = high}; }

OperandSpec reals_of(const Shape& shape, const std::vector<double>& values) {
  return {.shape = shape, .values = values};
}

OperandSpec integers(const Shape& shape, double low, double high, TensorType type) {
  return {.type = type, .shape = shape, .low = low, .high = high};
}

OperandSpec integers_of(const Shape& shape, const std::vector<double>& values, TensorType type) {
  return {.type = type, .shape = shape, .values = values};
}

OperandSpec option(const std::vector<double>& vector) { return option({std::ssize(vector)}, vector); }

OperandSpec option(const Shape& shape, const std::vector<double>& values, TensorType type) {
  return {.role = OperandSpec::Option, .type = type, .shape = shape, .values = values};
}

OperandSpec state(const Shape& shape) { return {.role = OperandSpec::State, .shape = shape}; }
OperandSpec absent() { return {.role = OperandSpec::Absent, .shape = {0}}; }

Cases::Cases(const char* name, CaseList (*list)()) {
  const std::string& test_name = case_lists().emplace(std::string("operators: ") + name, list).first->first;
  REGISTER_TEST_CASE(check_current_list, test_name, "[ops]");
}

CaseList all_cases() {
  CaseList all;
  for (const auto& [name, list] : case_lists()) {
    for (OperatorCase& test : list()) all.push_back(std::move(test));
  }
  return all;
}

}  // namespace circlet::test
