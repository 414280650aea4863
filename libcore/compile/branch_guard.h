// Keeps a branch harmless for the samples that do not take it, although it is computed for them too.
#pragma once

#include "ops/operator.h"

namespace circlet {

// What an operator of the branch reads in place of this operand. `taken` is a bool for each sample.
//
// Where the branch is not taken, the operand is 0, which is a valid index. A select does that, so the operand's
// gradient there is 0 too, even if the operator's slope is not finite. Every result then has a gradient of 0 from its
// readers, and a layer adds only zeros times zeros to its weights' gradient.
Value guarded_operand(const Op& op, int position, Value operand, Value taken);

}  // namespace circlet
