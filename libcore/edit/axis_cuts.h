// What SLICE, STRIDED_SLICE, SPLIT and SPLIT_V take of one axis of their input.
#pragma once

#include <functional>
#include <optional>

#include "model/model.h"

namespace circlet {

// The position of the operand that is cut; nothing for any other operator.
std::optional<int> cut_operand(const Model& model, const Operator& op);

struct AxisCut {
  int axis = 0;  // of the input
  Index first = 0;
};
// Where an axis of one of its outputs comes from. Throws NoHead unless that is a run of neighbours, which is stored.
AxisCut cut_behind(const Model& model, const Subgraph& subgraph, const Operator& op, int output, int axis);

// For an axis that had this size, and whose borders between elements have moved.
void move_cuts(Model& model, int subgraph, int op, int axis, Index old_size, const std::function<Index(Index)>& moved);

}  // namespace circlet
