// Which subgraphs an operator calls.
#pragma once

#include <vector>

#include "model/model.h"

namespace circlet {

// A subgraph that an operator runs.
struct SubgraphCall {
  Index subgraph = 0;      // as the file has it: perhaps out of range
  int first_argument = 0;  // the operand that becomes its first input
  bool loops = false;      // its outputs are its next inputs
};

std::vector<SubgraphCall> calls_of(const Operator& op);

}  // namespace circlet
