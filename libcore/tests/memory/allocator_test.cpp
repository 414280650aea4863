#include "memory/allocator.h"

#include <algorithm>
#include <random>

#include "catch.h"

namespace circlet {
namespace {

using Intervals = std::vector<Interval>;

// The standard distributions differ between libraries.
std::int64_t below(std::mt19937& random, std::int64_t bound) { return static_cast<std::int64_t>(random() % bound); }

Intervals random_intervals(std::mt19937& random, std::int64_t count) {
  Intervals intervals(count);
  for (Interval& interval : intervals) {
    interval.bytes = below(random, 8) == 0 ? 0 : 1 + below(random, 1000);
    interval.first = below(random, 30);
    interval.last = interval.first + below(random, 10);
  }
  return intervals;
}

// What training an unrolled network looks like: each forward step saves a tensor for its backward step, and with
// `temporaries` each step also hands one to the next.
Intervals unrolled_network(int networks, int depth, bool temporaries) {
  std::mt19937 random(1);
  Intervals intervals;
  for (int start = 0; start < 2 * depth * networks; start += 2 * depth) {
    for (int i = 0; i < depth; ++i)
      intervals.push_back({1 + below(random, 4096), start + i, start + 2 * depth - 1 - i});
    for (int i = 0; temporaries && i < 2 * depth; ++i) {
      intervals.push_back({1 + below(random, 4096), start + i, start + i + 1});
    }
  }
  return intervals;
}

bool any_pair_overlaps(const Intervals& intervals, const std::vector<std::int64_t>& offsets) {
  for (std::size_t i = 0; i < intervals.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      const Interval &a = intervals[i], &b = intervals[j];
      const bool share_bytes = std::max(offsets[i], offsets[j]) < std::min(offsets[i] + a.bytes, offsets[j] + b.bytes);
      if (share_bytes && a.first <= b.last && b.first <= a.last) return true;
    }
  }
  return false;
}

std::int64_t peak_step_by_step(const Intervals& intervals, std::int64_t alignment) {
  std::vector<std::int64_t> alive(40);
  for (const Interval& interval : intervals) {
    for (std::int64_t step = interval.first; step <= interval.last; ++step) {
      alive[step] += (interval.bytes + alignment - 1) / alignment * alignment;
    }
  }
  return std::ranges::max(alive);
}

TEST_CASE("Random intervals are placed soundly, repeatably and close to the lower bound") {
  std::int64_t bytes = 0, lower_bound = 0;
  for (int seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const Intervals intervals = random_intervals(random, seed % 60);
    const std::int64_t alignment = std::int64_t{1} << below(random, 7);
    const Allocation allocation = allocate(intervals, alignment);
    REQUIRE(find_allocation_fault(intervals, allocation, alignment).value_or("").empty());
    REQUIRE_FALSE(any_pair_overlaps(intervals, allocation.offsets));
    REQUIRE(allocation.lower_bound == peak_step_by_step(intervals, alignment));
    REQUIRE(allocation.lower_bound == peak_bytes(intervals, alignment));
    REQUIRE(allocation.offsets == allocate(intervals, alignment).offsets);
    bytes += allocation.bytes;
    lower_bound += allocation.lower_bound;
  }
  CHECK(bytes >= lower_bound);
  CHECK(bytes < 1.02 * lower_bound);
}

TEST_CASE("Nested lifetimes waste nothing, with thousands alive at once") {
  const Intervals intervals = unrolled_network(40, 5000, false);
  const Allocation allocation = allocate(intervals, 64);
  CHECK_FALSE(find_allocation_fault(intervals, allocation, 64));
  CHECK(allocation.bytes == allocation.lower_bound);
}

TEST_CASE("Temporaries among nested lifetimes waste little") {
  const Intervals intervals = unrolled_network(1, 67000, true);
  const Allocation allocation = allocate(intervals, 64);
  CHECK_FALSE(find_allocation_fault(intervals, allocation, 64));
  CHECK(allocation.bytes < 1.01 * allocation.lower_bound);
}

TEST_CASE("The checker finds exactly the overlaps that comparing all pairs does") {
  int faults = 0;
  for (int seed = 0; seed < 1000; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const Intervals intervals = random_intervals(random, 12);
    Allocation allocation = allocate(intervals, 1);
    allocation.offsets[below(random, 12)] = below(random, allocation.bytes + 1);
    allocation.bytes += 1000;
    const bool overlaps = any_pair_overlaps(intervals, allocation.offsets);
    REQUIRE(find_allocation_fault(intervals, allocation, 1).has_value() == overlaps);
    faults += overlaps;
  }
  CHECK(faults > 100);
  CHECK(faults < 900);
}

TEST_CASE("The checker names each kind of fault") {
  const Intervals intervals{{16, 0, 1}, {16, 1, 2}};
  const std::pair<Allocation, std::string> cases[] = {
      {{{0, 0}, 32}, "overlaps"},  {{{0, 20}, 64}, "not aligned"}, {{{0, 16}, 31}, "outside"},
      {{{-16, 0}, 32}, "outside"}, {{{0}, 32}, "1 offsets"},
  };
  for (const auto& [allocation, words] : cases) {
    CHECK(find_allocation_fault(intervals, allocation, 16).value_or("").find(words) != std::string::npos);
  }
  CHECK_FALSE(find_allocation_fault(intervals, {{0, 16}, 32}, 16));
}

}  // namespace
}  // namespace circlet
