// Converters drop a fused RELU or RELU6 whose work the output's range does by saturating. It has to come back wherever
// that range moves or goes.
#pragma once

#include "model/quant_params.h"

namespace circlet {

// The operator computes values of either sign and could fuse one, but has none.
bool may_have_dropped_clamp(const Model& model, const Operator& op);
// The ends of such an operator's range that stand in for the clamp: none, the low one, or both for a RELU6.
kernels::Clamp dropped_clamp(const QuantParams& qparams);
// Fuses it again, and says whether there was one.
bool restore_dropped_clamp(const Model& model, const Subgraph& subgraph, Operator& op);

}  // namespace circlet
