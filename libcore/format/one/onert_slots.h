// Which constant each slot of an onert checkpoint holds. The file does not say: the order is that of hash tables
// inside onert, which this replays as libstdc++ builds them.
#pragma once

#include <vector>

#include "model/model.h"

namespace circlet {

// onert gives each operator a copy of its own of a shared constant.
struct OperatorConstant {
  int op = 0;
  int tensor = 0;
};

// Of subgraph 0, in the order of the slots. Throws if the model has too many tensors.
std::vector<OperatorConstant> onert_slots(const Model& model);

}  // namespace circlet
