// Tries greedy placements in turn, keeps the lowest, and stops at the first that reaches the lower bound. Three take
// O(n log n) whatever the lifetimes. The others search the gaps between an interval's conflicts, which usually packs
// tighter, and are left out where so many intervals are alive together that they would take quadratic time.
#include "memory/allocator/allocator.h"

#include <limits>
#include <utility>

#include "memory/allocator/alignment.h"
#include "memory/allocator/interval_order.h"
#include "memory/allocator/placement.h"

namespace circlet {
namespace {

constexpr std::int64_t conflicts_always_searched = 2'000'000;
constexpr std::int64_t conflicts_searched_per_interval = 16;

using Priority = std::pair<double, double>;  // the lowest goes first

double steps(const Interval& interval) { return static_cast<double>(interval.last - interval.first) + 1; }
Priority largest_first(const Interval& interval) { return {-interval.bytes, -steps(interval)}; }
Priority largest_then_earliest(const Interval& interval) { return {-interval.bytes, interval.first}; }
Priority longest_first(const Interval& interval) { return {-steps(interval), -interval.bytes}; }
Priority largest_area_first(const Interval& interval) { return {-interval.bytes * steps(interval), interval.first}; }
Priority earliest_first(const Interval& interval) { return {interval.first, -interval.bytes}; }

std::vector<Interval> reversed_in_time(std::span<const Interval> intervals) {
  std::vector<Interval> reversed;
  reversed.reserve(intervals.size());
  for (const Interval& interval : intervals) reversed.push_back({interval.bytes, -interval.last, -interval.first});
  return reversed;
}

Allocation best_placement(std::span<const Interval> intervals) {
  Allocation best{.bytes = std::numeric_limits<std::int64_t>::max(), .lower_bound = peak_bytes(intervals, 1)};
  const auto is_optimal = [&](Offsets offsets) {
    std::int64_t bytes = 0;
    for (std::size_t i = 0; i < intervals.size(); ++i) bytes = std::max(bytes, offsets[i] + intervals[i].bytes);
    if (bytes < best.bytes) best = {std::move(offsets), bytes, best.lower_bound};
    return best.bytes == best.lower_bound;
  };
  if (is_optimal(place_on_skyline(intervals, order_by(intervals, longest_first))) ||
      is_optimal(place_in_time_order(intervals)) || is_optimal(place_in_time_order(reversed_in_time(intervals)))) {
    return best;
  }
  const auto conflicts =
      find_conflicts(intervals, conflicts_always_searched + conflicts_searched_per_interval * std::ssize(intervals));
  if (!conflicts) return best;
  for (const auto priority :
       {largest_first, largest_then_earliest, largest_area_first, longest_first, earliest_first}) {
    const auto order = order_by(intervals, priority);
    for (const Gap choice : {Gap::Lowest, Gap::Tightest}) {
      if (is_optimal(place_in_gaps(intervals, order, *conflicts, choice))) return best;
    }
  }
  return best;
}

}  // namespace

std::int64_t peak_bytes(std::span<const Interval> intervals, std::int64_t alignment) {
  std::vector<std::pair<std::int64_t, std::int64_t>> changes;  // step and bytes: within a step, releases sort first
  changes.reserve(2 * intervals.size());
  for (const Interval& interval : intervals) {
    changes.emplace_back(interval.first, aligned_size(interval.bytes, alignment));
    changes.emplace_back(interval.last + 1, -aligned_size(interval.bytes, alignment));
  }
  std::ranges::sort(changes);
  std::int64_t alive = 0, peak = 0;
  for (const auto& [step, bytes] : changes) {
    alive += bytes;
    peak = std::max(peak, alive);
  }
  return peak;
}

Allocation allocate(std::span<const Interval> intervals, std::int64_t alignment) {
  std::vector<Interval> sized;
  for (const Interval& interval : intervals) {
    if (interval.bytes > 0) sized.push_back({aligned_size(interval.bytes, alignment), interval.first, interval.last});
  }
  Allocation allocation = best_placement(sized);
  const Offsets placed = std::exchange(allocation.offsets, {});
  auto next = placed.begin();
  for (const Interval& interval : intervals) allocation.offsets.push_back(interval.bytes > 0 ? *next++ : 0);
  return allocation;
}

}  // namespace circlet
