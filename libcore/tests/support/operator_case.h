// One declaration gives an operator its forward check and its finite-difference check:
//
//   const Cases cases("arithmetic", [] {
//     return CaseList{
//         {"MUL", {}, {reals({2, 3}), reals({3})}, [](const NdArrays& in) { return zip(in[0], in[1], times); }},
//         {"MUL", {}, {reals_of({2}, {1, 2}), reals_of({}, {3})}, expect({2}, {3, 6})},
//         {"MUL", {}, {reals({2}), reals({3})}, Code::ShapeMismatch},
//     };
//   });
//
// That is the test "operators: arithmetic". Each case runs on several samples under three strategies, with each operand
// as an input and as a constant. Each FLOAT32 operand's gradient is checked as a parameter's and as an activation's.
#pragma once

#include <source_location>
#include <string>
#include <type_traits>

#include "base/diagnostic.h"
#include "graph/input_set.h"
#include "support/model_builder.h"

namespace circlet::test {

struct OperandSpec {
  enum Role { Data, Option, State, Absent };

  Role role = Data;
  TensorType type = TensorType::Float32;
  Shape shape;
  double low = 0, high = 0;  // each sample draws its own values, unless they are listed
  std::vector<double> values;
};

// Data. An integer's range includes both ends; BOOL counts as an integer here.
OperandSpec reals(const Shape& shape, double low = -1, double high = 1);
OperandSpec reals_of(const Shape& shape, const std::vector<double>& values);
OperandSpec integers(const Shape& shape, double low, double high, TensorType type = TensorType::Int32);
OperandSpec integers_of(const Shape& shape, const std::vector<double>& values, TensorType type = TensorType::Int32);
// Always a constant and never trained: axes, a shape, paddings.
OperandSpec option(const std::vector<double>& vector);
OperandSpec option(const Shape& shape, const std::vector<double>& values, TensorType type = TensorType::Int32);
// A variable tensor, which an oracle sees as zeros.
OperandSpec state(const Shape& shape);
// An oracle sees it without values.
OperandSpec absent();

// What the operator must do: compute what an oracle does, give listed values, or be refused with a code.
struct Outcome {
  // An oracle takes the operands, and the options if it likes. It returns an NdArray, or NdArrays.
  template <class Oracle>
    requires std::is_invocable_v<Oracle, NdArrays> || std::is_invocable_v<Oracle, NdArrays, Options>
  Outcome(Oracle function)
      : oracle([function = std::move(function)](const NdArrays& operands, const Options& options) {
          if constexpr (std::is_invocable_v<Oracle, NdArrays>) {
            return NdArrays{function(operands)};
          } else {
            return NdArrays{function(operands, options)};
          }
        }) {}
  Outcome(NdArrays outputs) : listed(std::move(outputs)) {}
  Outcome(Code code) : refusal(code) {}

  std::function<NdArrays(const NdArrays&, const Options&)> oracle;
  // These need listed operands. Differences are then taken of circlet's own forward pass, which is coarser.
  NdArrays listed;
  std::optional<Code> refusal;
};

inline Outcome expect(const Shape& shape, const std::vector<double>& values) { return NdArrays{{shape, values}}; }

// What few cases need, by name: {.outputs = {{TensorType::Bool}}}.
struct CaseDetails {
  std::vector<OutputSpec> outputs;  // by default as many as the outcome has, of the first operand's type
  InputSet no_gradient;             // operands that must get none, or zeros; perhaps InputSet::all()
  double tolerance = 2e-5;          // of an output, times 1 + its size
  std::function<void(ModelBuilder&)> add_subgraphs;  // those that the operator calls, numbered from 1
};

struct OperatorCase {
  std::string type;
  Options options;
  std::vector<OperandSpec> operands;
  Outcome outcome;
  CaseDetails details = {};
  std::source_location declared = std::source_location::current();
};

using CaseList = std::vector<OperatorCase>;

// Registers the test "operators: NAME", with the tag [ops].
struct Cases {
  Cases(const char* name, CaseList (*list)());
};

CaseList all_cases();

// The first fault that the case finds, or nothing.
std::string find_fault(const OperatorCase& test);

}  // namespace circlet::test
