// The activation that many options tables name.
#pragma once

#include "ops/operator.h"

namespace circlet {

void check_fused_activation(const Op& op);

// x itself if the operator has none.
Value activated(const Op& op, Value x);

}  // namespace circlet
