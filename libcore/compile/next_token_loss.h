// A decoder's objective: the cross-entropy of each position's logits with the token that follows it.
#pragma once

#include "compile/objective.h"

namespace circlet {

// `logits` are [1, positions, vocabulary]. The target of output 0 is [1, positions]: each position's next token, or a
// negative number where that does not count. The batch's `ignored_in` has to give the share of those.
//
// A step's `loss` and `correct`, over its samples, are then the means over all the tokens that count.
//
// The last product and the elementwise nodes after it are built anew for a few positions at a time, so the logits are
// never whole in memory unless something else reads them.
Objective next_token_loss(Value logits, double label_smoothing = 0);

}  // namespace circlet
