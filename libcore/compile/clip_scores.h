// A clip's score: the highest that a streaming model gives in the calls that count.
#pragma once

#include <span>
#include <string_view>

#include "graph/graph.h"

namespace circlet {

// The part of the first output's target that has a 1 for each call that counts, and a 0 for any other.
inline constexpr std::string_view counted_calls_part = "counted calls";

// For each element of one output, given as each call has it. A logistic is taken of the highest logit, so that the
// loss still finds that, and other probabilities are left unrounded.
Value highest_of_calls(std::span<const Value> calls, Value counted);

}  // namespace circlet
