// Which operator writes each tensor.
#pragma once

#include <vector>

#include "model/model.h"

namespace circlet {

// By tensor; -1 for inputs and constants.
inline std::vector<int> find_producers(const Subgraph& subgraph) {
  std::vector<int> producers(subgraph.tensors.size(), -1);
  for (int op = 0; op < std::ssize(subgraph.operators); ++op) {
    for (const int output : subgraph.operators[op].outputs) {
      if (output >= 0) producers[output] = op;
    }
  }
  return producers;
}

}  // namespace circlet
