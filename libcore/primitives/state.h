// State that one run of a model leaves to the next. A program with any takes its runs one at a time, in order.
#pragma once

#include "graph/graph.h"

namespace circlet {

// Room for the state, which starts as this constant.
Value state_room(Value first);
// A copy of what the run before has left there, which this run may go on reading after carry().
Value recall(Value room);
// Leaves a value of the room's size to the next run.
void carry(Value value, Value room);

}  // namespace circlet
