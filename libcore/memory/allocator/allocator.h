// Static allocation: intervals go in, and offsets come out.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace circlet {

// Bytes that are needed from step `first` to step `last`, both included.
struct Interval {
  std::int64_t bytes = 0;
  std::int64_t first = 0;
  std::int64_t last = 0;
};

struct Allocation {
  std::vector<std::int64_t> offsets;  // one an interval
  std::int64_t bytes = 0;
  std::int64_t lower_bound = 0;  // peak_bytes() of the intervals
};

// The most bytes alive at once, each size rounded up to the alignment.
std::int64_t peak_bytes(std::span<const Interval> intervals, std::int64_t alignment);

// Repeatable, and close to linear in the number of intervals.
Allocation allocate(std::span<const Interval> intervals, std::int64_t alignment);

// Searches for a lower allocation than `start`, and stops at the lower bound or when the effort is spent.
struct SearchEffort {
  std::optional<double> seconds;  // without it, a fixed amount of work, so that the result is repeatable
};
Allocation improve(std::span<const Interval> intervals, Allocation start, std::int64_t alignment,
                   const SearchEffort& effort = {});

// Describes an overlap, a misaligned offset or an overrun, if there is one. Shares no code with allocate().
std::optional<std::string> find_allocation_fault(std::span<const Interval> intervals, const Allocation& allocation,
                                                 std::int64_t alignment);

}  // namespace circlet
