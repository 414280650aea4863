// A sweep through the steps. While there is no fault, the intervals alive are disjoint, so a new one needs comparing
// only with the highest of those that begin below its end.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "memory/allocator/allocator.h"

namespace circlet {
namespace {

struct Event {
  std::int64_t step = 0;
  bool is_end = false;  // after the starts of its step, since the last step is included
  std::size_t interval = 0;
};

std::string describe(std::span<const Interval> intervals, const Allocation& allocation, std::size_t i) {
  return fmt::format("buffer {} ({} bytes at offset {}, steps {} to {})", i, intervals[i].bytes, allocation.offsets[i],
                     intervals[i].first, intervals[i].last);
}

std::optional<std::string> find_overlap(std::span<const Interval> intervals, const Allocation& allocation) {
  std::vector<Event> events;
  for (std::size_t i = 0; i < intervals.size(); ++i) {
    if (intervals[i].bytes == 0) continue;
    events.push_back({intervals[i].first, false, i});
    events.push_back({intervals[i].last, true, i});
  }
  std::ranges::sort(events, {}, [](const Event& event) { return std::tie(event.step, event.is_end, event.interval); });

  std::map<std::int64_t, std::size_t> alive;  // by offset
  for (const Event& event : events) {
    const std::int64_t offset = allocation.offsets[event.interval];
    if (event.is_end) {
      alive.erase(offset);
      continue;
    }
    const auto above = alive.lower_bound(offset + intervals[event.interval].bytes);
    if (above != alive.begin()) {
      const auto [other_offset, other] = *std::prev(above);
      if (other_offset + intervals[other].bytes > offset) {
        return describe(intervals, allocation, event.interval) + " overlaps " + describe(intervals, allocation, other);
      }
    }
    alive.emplace_hint(above, offset, event.interval);
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> find_allocation_fault(std::span<const Interval> intervals, const Allocation& allocation,
                                                 std::int64_t alignment) {
  if (allocation.offsets.size() != intervals.size()) {
    return fmt::format("{} buffers have {} offsets", intervals.size(), allocation.offsets.size());
  }
  for (std::size_t i = 0; i < intervals.size(); ++i) {
    const std::int64_t offset = allocation.offsets[i];
    if (offset % alignment != 0) {
      return fmt::format("{} is not aligned to {} bytes", describe(intervals, allocation, i), alignment);
    }
    if (offset < 0 || offset > allocation.bytes - intervals[i].bytes) {
      return fmt::format("{} lies outside the arena's {} bytes", describe(intervals, allocation, i), allocation.bytes);
    }
  }
  return find_overlap(intervals, allocation);
}

}  // namespace circlet
