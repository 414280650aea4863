// Operators that run subgraphs. Those are inlined, so a loop is unrolled and its turns share their constants.
#include "model/calls.h"
#include "ops/checks.h"
#include "ops/registry.h"
#include "primitives/binary.h"
#include "primitives/constant.h"
#include "primitives/movement.h"
#include "primitives/unary.h"

namespace circlet {
namespace {

const Subgraph& callee(const Op& op, const SubgraphCall& call) {
  const std::vector<Subgraph>& subgraphs = op.model().subgraphs;
  require(call.subgraph >= 0 && call.subgraph < std::ssize(subgraphs), Code::BadIndex,
          "it calls subgraph {}; expected one below {}", call.subgraph, subgraphs.size());
  return subgraphs[call.subgraph];
}

void require_passes_as(const Operand& operand, const SubgraphCall& call, const Tensor& inner) {
  if (operand.type() == inner.type) return;
  fail(Code::TypeMismatch, "{} is {}; subgraph {} has {} in its place", operand.label(), to_string(operand.type()),
       call.subgraph, to_string(inner.type));
}

void check_arguments(const Op& op, const SubgraphCall& call) {
  const Subgraph& subgraph = callee(op, call);
  const int arguments = op.input_count() - call.first_argument;
  require(std::ssize(subgraph.inputs) == arguments, Code::OperandCount, "subgraph {} has {} inputs; expected {}",
          call.subgraph, subgraph.inputs.size(), arguments);
  for (int i = 0; i < arguments; ++i) {
    require_passes_as(op.input(call.first_argument + i), call, subgraph.tensors[subgraph.inputs[i]]);
  }
}

void check_call(const Op& op, const SubgraphCall& call) {
  check_arguments(op, call);
  const Subgraph& subgraph = callee(op, call);
  require(std::ssize(subgraph.outputs) == op.output_count(), Code::OperandCount,
          "subgraph {} has {} outputs; expected {}", call.subgraph, subgraph.outputs.size(), op.output_count());
  for (int i = 0; i < op.output_count(); ++i)
    require_passes_as(op.output(i), call, subgraph.tensors[subgraph.outputs[i]]);
}

bool is_true(const Lowering& op, Value condition, std::string_view decides) {
  require(condition.is_constant(), Code::DataDependentShape,
          "{} depends on the data; expected it to follow from shapes", decides);
  require(condition.count() == 1, Code::ShapeMismatch, "the condition has {} elements; expected 1", condition.count());
  return op.folded(condition)[0] != 0;
}

void set_outputs(Lowering& op, std::span<const Value> values) {
  for (int i = 0; i < op.output_count(); ++i) op.set(values[i], i);
}

void configure_while(Op& op) {
  const std::vector<SubgraphCall> calls = calls_of(op.file_operator());
  require(op.output_count() == op.input_count(), Code::OperandCount, "it has {} outputs; expected one an input, {}",
          op.output_count(), op.input_count());
  for (int i = 0; i < op.input_count(); ++i) require_same_type(op.output(i), op.input(i));
  check_arguments(op, calls[0]);
  const Subgraph& condition = callee(op, calls[0]);
  require(condition.outputs.size() == 1, Code::OperandCount, "the condition has {} outputs; expected 1",
          condition.outputs.size());
  const Tensor& verdict = condition.tensors[condition.outputs[0]];
  require(verdict.type == TensorType::Bool, Code::TypeMismatch, "the condition gives {}; expected BOOL",
          to_string(verdict.type));
  check_call(op, calls[1]);
}

void lower_while(Lowering& op) {
  const std::vector<SubgraphCall> calls = calls_of(op.file_operator());
  std::vector<Value> state = op.values();
  while (is_true(op, op.call(static_cast<int>(calls[0].subgraph), state)[0], "the number of turns")) {
    state = op.call(static_cast<int>(calls[1].subgraph), state);
  }
  for (Value& value : state) value = flatten_concatenations(value);
  set_outputs(op, state);
}

void configure_if(Op& op) {
  require_type(op.input(0), {TensorType::Bool});
  for (const SubgraphCall& branch : calls_of(op.file_operator())) check_call(op, branch);
  require_element_count(op.input(0), 1);
}

// Both branches run, and each sample takes the results of one.
void lower_both_branches(Lowering& op) {
  const std::vector<SubgraphCall> branches = calls_of(op.file_operator());
  const std::vector<Value> operands = op.values();
  const std::span<const Value> arguments = std::span(operands).subspan(1);
  const Value holds = reshape(operands[0], {});
  const std::vector<Value> first = op.call_where(holds, static_cast<int>(branches[0].subgraph), arguments);
  const std::vector<Value> second =
      op.call_where(equal(holds, scalar(holds, 0)), static_cast<int>(branches[1].subgraph), arguments);
  for (int i = 0; i < op.output_count(); ++i) {
    if (first[i].shape() != second[i].shape()) {
      fail(Code::DataDependentShape, "{} has the shape {} or {}, as the data decides; expected one shape",
           op.output(i).label(), to_string(first[i].shape()), to_string(second[i].shape()));
    }
    op.set(select(holds, first[i], convert(second[i], first[i].node().element)), i);
  }
}

void lower_if(Lowering& op) {
  if (!op.value(0).is_constant()) return lower_both_branches(op);
  const SubgraphCall branch = calls_of(op.file_operator())[is_true(op, op.value(0), "the branch") ? 0 : 1];
  const std::vector<Value> operands = op.values();
  set_outputs(op, op.call(static_cast<int>(branch.subgraph), std::span(operands).subspan(1)));
}

void configure_call(Op& op) {
  const std::vector<SubgraphCall> calls = calls_of(op.file_operator());
  require(calls.size() == 1, Code::MissingOptions, "its options name no subgraph; expected one");
  check_call(op, calls[0]);
}

void lower_call(Lowering& op) {
  set_outputs(op, op.call(static_cast<int>(calls_of(op.file_operator())[0].subgraph), op.values()));
}

}  // namespace

Family control_flow_operators() {
  constexpr Arity some{1, Arity::any};
  constexpr Arity any{0, Arity::any};
  return {
      {.type = "WHILE",
       .inputs = some,
       .outputs = some,
       .options = "WhileOptions",
       .configure = configure_while,
       .lower = lower_while,
       .limits = "The number of turns must follow from shapes and constants.",
       .on_complex = OnComplex::Whole},
      {.type = "IF",
       .inputs = some,
       .outputs = any,
       .options = "IfOptions",
       .configure = configure_if,
       .lower = lower_if,
       .limits = "On a condition from the data, both branches are computed, and must give the same shapes.",
       .on_complex = OnComplex::Whole},
      {.type = "CALL",
       .inputs = any,
       .outputs = any,
       .configure = configure_call,
       .lower = lower_call,
       .on_complex = OnComplex::Whole},
      {.type = "STABLEHLO_COMPOSITE",
       .inputs = any,
       .outputs = any,
       .configure = configure_call,
       .lower = lower_call,
       .limits = "Runs as its decomposition.",
       .on_complex = OnComplex::Whole},
  };
}

}  // namespace circlet
