#include "memory/allocator/placement.h"

#include <limits>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "memory/allocator/interval_order.h"

namespace circlet {
namespace {

// An arena that grows at its top, and keeps the holes below it merged.
class Heap {
 public:
  std::int64_t take(std::int64_t bytes) {
    const auto tightest = by_size_.lower_bound({bytes, 0});
    if (tightest == by_size_.end()) return std::exchange(top_, top_ + bytes);
    const auto [size, offset] = *tightest;
    remove_hole(by_offset_.find(offset));
    if (size > bytes) add_hole(offset + bytes, size - bytes);
    return offset;
  }

  void give_back(std::int64_t offset, std::int64_t bytes) {
    if (const auto above = by_offset_.find(offset + bytes); above != by_offset_.end()) bytes += remove_hole(above);
    if (auto below = by_offset_.lower_bound(offset); below != by_offset_.begin()) {
      --below;
      if (below->first + below->second == offset) {
        offset = below->first;
        bytes += remove_hole(below);
      }
    }
    if (offset + bytes == top_) {
      top_ = offset;
    } else {
      add_hole(offset, bytes);
    }
  }

 private:
  using Holes = std::map<std::int64_t, std::int64_t>;  // offset -> bytes

  void add_hole(std::int64_t offset, std::int64_t bytes) {
    by_offset_.emplace(offset, bytes);
    by_size_.emplace(bytes, offset);
  }

  std::int64_t remove_hole(Holes::iterator hole) {
    const auto [offset, bytes] = *hole;
    by_size_.erase({bytes, offset});
    by_offset_.erase(hole);
    return bytes;
  }

  Holes by_offset_;
  std::set<std::pair<std::int64_t, std::int64_t>> by_size_;
  std::int64_t top_ = 0;
};

struct Extent {
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

// `taken` is sorted by its beginnings, and may overlap.
std::int64_t find_gap(std::span<const Extent> taken, std::int64_t bytes, Gap choice) {
  std::optional<Extent> best;
  std::int64_t top = 0;
  for (const Extent& extent : taken) {
    const std::int64_t room = extent.begin - top;
    if (room >= bytes && choice == Gap::Lowest) return top;
    if (room >= bytes && (!best || room < best->end - best->begin)) best = Extent{top, extent.begin};
    top = std::max(top, extent.end);
  }
  return best ? best->begin : top;
}

}  // namespace

Offsets place_in_time_order(std::span<const Interval> intervals) {
  // Of those that start together, the last to end goes lowest, so that holes open at the top.
  const auto starts = order_by(intervals, [](const Interval& i) { return std::tuple(i.first, -i.last, -i.bytes); });
  const auto ends = order_by(intervals, [](const Interval& i) { return i.last; });
  Offsets offsets(intervals.size());
  Heap heap;
  auto ended = ends.begin();
  for (const int i : starts) {
    for (; intervals[*ended].last < intervals[i].first; ++ended)
      heap.give_back(offsets[*ended], intervals[*ended].bytes);
    offsets[i] = heap.take(intervals[i].bytes);
  }
  return offsets;
}

Offsets place_on_skyline(std::span<const Interval> intervals, std::span<const int> order) {
  // The height from each step on. An interval erases all the entries that it visits, so the visits amortize.
  std::map<std::int64_t, std::int64_t> skyline{{std::numeric_limits<std::int64_t>::min(), 0}};
  const auto split_at = [&](std::int64_t step) {
    return skyline.try_emplace(step, std::prev(skyline.upper_bound(step))->second).first;
  };
  Offsets offsets(intervals.size());
  for (const int i : order) {
    const auto begin = split_at(intervals[i].first), end = split_at(intervals[i].last + 1);
    for (auto level = begin; level != end; ++level) offsets[i] = std::max(offsets[i], level->second);
    begin->second = offsets[i] + intervals[i].bytes;
    skyline.erase(std::next(begin), end);
  }
  return offsets;
}

std::optional<Conflicts> find_conflicts(std::span<const Interval> intervals, std::int64_t most_pairs) {
  const auto starts = order_by(intervals, [](const Interval& i) { return i.first; });
  // Those after `position` that start within its lifetime.
  const auto later_conflicts = [&](std::size_t position) {
    const auto later = std::span(starts).subspan(position + 1);
    const auto end = std::ranges::upper_bound(later, intervals[starts[position]].last, {},
                                              [&](int i) { return intervals[i].first; });
    return std::span(later.begin(), end);
  };
  std::int64_t pairs = 0;
  for (std::size_t position = 0; position < starts.size(); ++position) pairs += std::ssize(later_conflicts(position));
  if (pairs > most_pairs) return std::nullopt;

  Conflicts conflicts(intervals.size());
  for (std::size_t position = 0; position < starts.size(); ++position) {
    for (const int other : later_conflicts(position)) {
      conflicts[starts[position]].push_back(other);
      conflicts[other].push_back(starts[position]);
    }
  }
  return conflicts;
}

Offsets place_in_gaps(std::span<const Interval> intervals, std::span<const int> order, const Conflicts& conflicts,
                      Gap choice) {
  constexpr std::int64_t unplaced = -1;
  Offsets offsets(intervals.size(), unplaced);
  std::vector<Extent> taken;
  for (const int i : order) {
    taken.clear();
    for (const int other : conflicts[i]) {
      if (offsets[other] != unplaced) taken.push_back({offsets[other], offsets[other] + intervals[other].bytes});
    }
    std::ranges::sort(taken, {}, &Extent::begin);
    offsets[i] = find_gap(taken, intervals[i].bytes, choice);
  }
  return offsets;
}

}  // namespace circlet
