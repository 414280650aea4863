// An allocation problem with its time cut down to what matters. A section is a largest set of intervals that are alive
// together, so two intervals share a step exactly if they share a section.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "memory/allocator/allocator.h"

namespace circlet {

// The sections from `begin` up to, but not including, `end`.
struct SectionRange {
  int begin = 0;
  int end = 0;

  int size() const { return end - begin; }
  bool contains(int section) const { return begin <= section && section < end; }
  bool meets(SectionRange other) const { return begin < other.end && other.begin < end; }
  SectionRange joined(SectionRange other) const { return {std::min(begin, other.begin), std::max(end, other.end)}; }
  auto operator<=>(const SectionRange&) const = default;
};

struct Block {
  SectionRange range;
  std::int64_t bytes = 0;
  int interval = 0;
};

struct SectionedProblem {
  int count = 0;
  std::vector<Block> blocks;     // sorted by range, then by size
  std::vector<int> first_block;  // for each section and for `count`: the first block that does not begin before it
  std::vector<Block> lifelong;   // those in every section, kept apart: stacking them at the bottom loses nothing
};

// Rounds the sizes up to the alignment, and leaves out the empty intervals.
SectionedProblem cut_into_sections(std::span<const Interval> intervals, std::int64_t alignment);

}  // namespace circlet
