#include "memory/allocator/allocator.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <random>

#include "catch.h"
#include "memory/allocator/alignment.h"
#include "memory/allocator/placement.h"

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

// Cuts a full rectangle of steps by bytes into pieces, so that a packing with no waste at all exists.
Intervals jigsaw(std::mt19937& random, std::int64_t steps, std::int64_t bytes) {
  Intervals pieces;
  std::vector<std::int64_t> floors(steps);
  for (auto low = floors.begin(); *low < bytes; low = std::ranges::min_element(floors)) {
    const auto level_end = std::find_if(low, floors.end(), [&](std::int64_t floor) { return floor != *low; });
    const std::int64_t first = low - floors.begin(), length = 1 + below(random, level_end - low);
    const std::int64_t size = std::min(1 + below(random, bytes / 3), bytes - *low);
    pieces.push_back({size, first, first + length - 1});
    std::fill_n(low, length, *low + size);
  }
  return pieces;
}

// Stacking the intervals in the order of their offsets in a best packing gives a best packing.
std::int64_t least_bytes_of_all_orders(const Intervals& intervals) {
  std::vector<int> order(intervals.size());
  std::iota(order.begin(), order.end(), 0);
  std::int64_t least = std::numeric_limits<std::int64_t>::max();
  for (bool more = true; more; more = std::ranges::next_permutation(order).found) {
    const Offsets offsets = place_on_skyline(intervals, order);
    std::int64_t bytes = 0;
    for (const int i : order) bytes = std::max(bytes, offsets[i] + intervals[i].bytes);
    least = std::min(least, bytes);
  }
  return least;
}

Allocation without_reuse(const Intervals& intervals, std::int64_t alignment) {
  Allocation allocation{.offsets = {}, .lower_bound = peak_bytes(intervals, alignment)};
  for (const Interval& interval : intervals) {
    allocation.offsets.push_back(allocation.bytes);
    allocation.bytes += aligned_size(interval.bytes, alignment);
  }
  return allocation;
}

TEST_CASE("The search is sound and repeatable, and never does worse than its start") {
  for (int seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const Intervals intervals = random_intervals(random, seed % 40);
    const std::int64_t alignment = std::int64_t{1} << below(random, 7);
    const Allocation start = without_reuse(intervals, alignment);
    const Allocation found = improve(intervals, start, alignment);
    REQUIRE(find_allocation_fault(intervals, found, alignment).value_or("").empty());
    REQUIRE(found.bytes <= allocate(intervals, alignment).bytes);
    REQUIRE(found.offsets == improve(intervals, start, alignment).offsets);
  }
}

TEST_CASE("The search finds packings without waste that the greedy orders miss") {
  int missed = 0;
  for (int seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const Intervals intervals = jigsaw(random, 24, 60);
    const Allocation greedy = allocate(intervals, 1);
    const Allocation found = improve(intervals, greedy, 1);
    REQUIRE_FALSE(find_allocation_fault(intervals, found, 1));
    REQUIRE(found.bytes == 60);
    missed += greedy.bytes > 60;
  }
  CHECK(missed > 20);
}

TEST_CASE("The search ends at the best packing when the lower bound cannot be reached") {
  const Intervals intervals{{2, 0, 0}, {2, 0, 1}, {1, 1, 2}, {1, 1, 3}, {1, 2, 3}, {2, 3, 4}, {2, 4, 4}};
  const Allocation found = improve(intervals, without_reuse(intervals, 1), 1, {.seconds = 3600});
  CHECK_FALSE(find_allocation_fault(intervals, found, 1));
  CHECK(found.bytes > found.lower_bound);
  CHECK(found.bytes == least_bytes_of_all_orders(intervals));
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
  CHECK(improve(intervals, allocation, 64).bytes <= allocation.bytes);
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
