#include "compile/branch_guard.h"

#include <algorithm>

#include "model/calls.h"
#include "primitives/binary.h"
#include "primitives/constant.h"

namespace circlet {
namespace {

// It hands gradients on as they are. A called subgraph guards its own operators.
bool only_moves_values(const Op& op) {
  const std::optional<Tie>& tie = quantization_facts(op).tie;
  return (tie && !tie->picks_extreme && !tie->interpolates) || !calls_of(op.file_operator()).empty();
}

// At operands of 0, for a trained operand. That one then needs no guard, which would make a copy of it for each sample.
bool has_finite_slope(const Op& op, int position) {
  const OperatorDefinition& definition = *find_operator(op.model(), op.file_operator());
  const QuantizationFacts& facts = definition.quantization;
  if (facts.layer || facts.recoding != Recoding::None) return true;
  if (facts.formula == Formula::Sum || facts.formula == Formula::Product) return true;
  const bool is_matrix = std::ranges::count_if(op.input(position).shape, [](Index size) { return size > 1; }) > 1;
  return is_matrix && definition.parameters.contains(position);
}

}  // namespace

Value guarded_operand(const Op& op, int position, Value operand, Value taken) {
  if (operand.is_constant() || operand.count() == 0) return operand;
  if (operand.is_real()) {
    // Indexes may be reals too, if the file gives them a scale.
    const bool may_be_index = is_integer(op.input(position).type()) && operand.per_sample();
    if (only_moves_values(op) && !may_be_index) return operand;
    if (!operand.per_sample() && has_finite_slope(op, position)) return operand;
  }
  return select(taken, operand, scalar(operand, 0));
}

}  // namespace circlet
