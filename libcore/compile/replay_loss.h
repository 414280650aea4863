// The term of the loss that keeps a head's new units off its old classes.
#pragma once

#include "compile/lower.h"
#include "compile/objective.h"
#include "fit/replay.h"

namespace circlet {

// `head` is an operator of which only the new units' weights train. Rows that the replay lacks count for nothing, so
// one without values plans alike. The term is worked out once a step, and counts for each sample of the first output.
Scalar replay_loss(Forward& forward, int subgraph, int head, Replay replay);

}  // namespace circlet
