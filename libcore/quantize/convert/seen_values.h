// What values a tensor took on the calibration data, in memory that does not grow with the data.
#pragma once

#include <cmath>
#include <map>
#include <vector>

#include "base/shape.h"
#include "kernels/rounding.h"

namespace circlet {

// How far the runs of a model reached on one side of zero. Counts add up alike in any order.
class Reaches {
 public:
  void add(float reach) {
    ++runs_;
    if (reach > 0 && std::isfinite(reach))
      ++by_level_[static_cast<int>(std::ceil(std::log2(reach) * levels_an_octave))];
  }

  // A bound that at most this share of the runs passed. It is never 0 if any run left zero.
  float bound(double share) const {
    float level_bound = 0;
    Index beyond = 0;
    for (auto level = by_level_.rbegin(); level != by_level_.rend(); ++level) {
      level_bound = std::exp2(static_cast<float>(level->first) / levels_an_octave);
      beyond += level->second;
      if (static_cast<double>(beyond) > share * static_cast<double>(runs_)) break;
    }
    return level_bound;
  }

 private:
  static constexpr float levels_an_octave = 16;

  Index runs_ = 0;
  std::map<int, Index> by_level_;
};

struct SeenValues {
  kernels::Extremes range;
  Reaches below, above;

  void add_run(const kernels::Extremes& run) {
    range.include(run);
    below.add(-run.low);
    above.add(run.high);
  }
};

inline std::vector<kernels::Extremes> ranges_of(const std::vector<SeenValues>& seen) {
  std::vector<kernels::Extremes> ranges;
  ranges.reserve(seen.size());
  for (const SeenValues& values : seen) ranges.push_back(values.range);
  return ranges;
}

}  // namespace circlet
