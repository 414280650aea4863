// The names by which the primitives' own slots are known. An objective names further ones as it likes.
#pragma once

#include <string>
#include <string_view>

namespace circlet {

namespace metric {
inline constexpr std::string_view loss = "loss";        // of all samples, not weighted
inline constexpr std::string_view correct = "correct";  // samples, or shares of them
// [ranges, 2]: minus the lowest value that each moving range met, and the highest.
inline constexpr std::string_view range_extremes = "range extremes";
// [ranges, 5]: each one's kernels::Pressure, in the order of its members.
inline constexpr std::string_view range_pressure = "range pressure";
inline constexpr int pressure_figures = 5;
}  // namespace metric

namespace step_argument {
inline constexpr std::string_view loss_weight = "loss weight";  // a float: that of one sample in the step's loss
inline constexpr std::string_view update = "update";            // a kernels::UpdateStep
inline constexpr std::string_view cache_use = "cache use";      // a CacheUse
// A double: the share of an output's labels that do not count, among all the samples that the loss is a mean of.
inline std::string ignored_share(int output) { return "ignored share " + std::to_string(output); }
}  // namespace step_argument

}  // namespace circlet
