// Keeps the few worst of many samples.
#pragma once

#include <algorithm>
#include <cmath>
#include <mutex>
#include <vector>

#include "base/shape.h"

namespace circlet {

// The result does not depend on the order of the offers, which may come from several threads at once.
template <class Details>
class WorstSamples {
 public:
  struct Kept {
    Index sample = 0;
    double badness = 0;
    Details details;
  };

  explicit WorstSamples(Index count) : count_(count) {}

  // `make_details` is called only for a sample that is among the worst so far.
  template <class Make>
  void offer(Index sample, double badness, const Make& make_details) {
    if (std::isnan(badness)) return;
    const std::lock_guard lock(mutex_);
    const auto place = std::ranges::partition_point(kept_, [&](const Kept& other) {
      return other.badness > badness || (other.badness == badness && other.sample < sample);
    });
    if (place - kept_.begin() == count_) return;
    kept_.insert(place, Kept{sample, badness, make_details()});
    if (std::ssize(kept_) > count_) kept_.pop_back();
  }

  // The worst first.
  const std::vector<Kept>& all() const { return kept_; }

 private:
  Index count_;
  std::mutex mutex_;
  std::vector<Kept> kept_;
};

}  // namespace circlet
