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

// A node that writes each sample's value into a variable of the same rank, from the indexes `start` on, which are
// moved to where it fits. The samples of a micro-batch write different places, and all then read one another's.
Node carrying_part(Value value, Value room, Value start, Place place);
bool carries_part(const Node& node);

}  // namespace circlet
