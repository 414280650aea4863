// Minimizing a smooth, convex function without a learning rate.
#pragma once

#include <functional>
#include <span>
#include <vector>

namespace circlet {

// Returns the value at a point, and writes the gradient there.
using SmoothFunction = std::function<double(std::span<const float> point, std::span<float> gradient)>;

// The vectors of the point's size that it holds at once.
inline constexpr int lbfgs_vectors = 17;

// Limited-memory BFGS with a backtracking line search. The result is never worse than the start.
std::vector<float> minimize(const SmoothFunction& function, std::vector<float> start, int most_evaluations);

}  // namespace circlet
