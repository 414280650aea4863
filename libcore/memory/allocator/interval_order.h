// Orders in which the allocator visits intervals.
#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "memory/allocator/allocator.h"

namespace circlet {

// The intervals' indexes by rising key; ties keep their order.
template <class Key>
std::vector<int> order_by(std::span<const Interval> intervals, const Key& key) {
  std::vector<int> order(intervals.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int i) { return std::pair(key(intervals[i]), i); });
  return order;
}

}  // namespace circlet
