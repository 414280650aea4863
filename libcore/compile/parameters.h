// The parameter rule: which of a file's constants train.
#pragma once

#include <compare>
#include <vector>

#include "graph/model.h"

namespace circlet {

struct TensorRef {
  int subgraph = 0;
  int tensor = -1;
  auto operator<=>(const TensorRef&) const = default;
};

// One operand that is a constant of real numbers.
struct ConstantUse {
  int subgraph = 0;
  int op = -1;
  int position = 0;
  int tensor = -1;    // the constant as it is stored
  int entry_op = -1;  // the operator of the entry subgraph that selectors know it by
  bool is_parameter = false;

  TensorRef stored() const { return {subgraph, tensor}; }
};

// In file order. Also works on a model that circlet cannot run.
std::vector<ConstantUse> find_constant_uses(const Model& model, int entry_subgraph);

}  // namespace circlet
