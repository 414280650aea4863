// Scales and zero points. What no runtime can use is an error; what departs from TFLite's specification is a warning.
#pragma once

#include <vector>

#include "ops/operator.h"

namespace circlet {

// Checks the operators of one subgraph. A tensor is judged once, at the first operator that uses it. Messages lack the
// operator's label, which the caller adds.
class QuantizationChecks {
 public:
  explicit QuantizationChecks(const Subgraph& subgraph) : states_(subgraph.tensors.size()) {}

  // Each operand by itself. The operator need not have passed its configure check.
  std::vector<Diagnostic> check_operands(const Op& op);
  // The operands against one another, after check_operands() and the configure check.
  std::vector<Diagnostic> check_relations(const Op& op);

 private:
  struct State {
    bool checked = false;
    bool faulty = false;
    bool checked_in_layer = false;
  };
  std::vector<State> states_;
};

}  // namespace circlet
