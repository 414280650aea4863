// Tells probabilities from logits, so that a cross-entropy never takes one for the other.
#pragma once

#include <optional>

#include "data/files/data_request.h"
#include "graph/graph.h"
#include "kernels/loss.h"

namespace circlet {

// Whether the value is a softmax or a logistic, or is picked, joined or averaged from such.
bool is_probability(Value output);

// The cross-entropy that belongs to a softmax or a logistic that is at most reshaped and rounded.
std::optional<kernels::Loss> own_cross_entropy(Value output);

// Finite at 0 too.
Value log_of_probability(Value probability);

// What a cross-entropy or a focal loss is computed from. An output that is no probability is taken as logits.
Value logits_for(kernels::Loss kind, Value output);

// `loss` is the one that the user gave.
TargetUse target_use(Value output, std::optional<kernels::Loss> loss);

}  // namespace circlet
