// Picks at most one option for each layer, for the most gain in a memory that only a planner can judge.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "base/shape.h"

namespace circlet {

// The sizes only order the search; they need not add up to the memory that is used.
struct Offer {
  double gain = 0;
  Index state_bytes = 0;  // gradients and optimizer state; above 0
  Index saved_bytes = 0;  // activations kept for the backward pass, unless they are recomputed
};

// Both by layer, from the input to the output. A pick is an index into the layer's offers.
using Offers = std::vector<std::vector<Offer>>;
using Picks = std::vector<std::optional<std::size_t>>;

inline constexpr std::size_t most_depths = 5;
inline constexpr int most_questions_per_depth = 18;

// The best picks found for each of some depths that the backward pass may reach, the deepest first. They differ, none
// is empty, and each has passed `fits`.
std::vector<Picks> solve_knapsacks(const Offers& offers, const std::function<bool(const Picks&)>& fits);

}  // namespace circlet
