// A packing in progress, built from the bottom up: each section is settled up to its floor, and free above it.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "memory/allocator/placement.h"
#include "memory/allocator/sections.h"

namespace circlet {

// A level stretch of floor that is lower than both its sides. Only the blocks that lie within it can go on its floor.
struct Valley {
  // The height of a side that no waiting block crosses: what lies beyond it is an independent problem.
  static constexpr std::int64_t wall = std::numeric_limits<std::int64_t>::max();

  SectionRange range;
  std::int64_t floor = 0;
  std::int64_t rim = wall;  // the lower side

  // The sections whose state makes it what it is.
  SectionRange with_sides() const { return {range.begin - 1, range.end + 1}; }
};

struct Skyline {
  static constexpr std::int64_t none = -1;

  Skyline(const SectionedProblem& problem, std::int64_t capacity);

  void place(int block, std::int64_t offset);
  void take_back(int block);
  // Gives up the room below the new floor, or regains it.
  void move_floor(SectionRange range, std::int64_t bytes);

  // The first that begins at `section` or later and has blocks waiting. `section` must begin a level stretch.
  std::optional<Valley> next_valley(int section) const;

  bool is_waiting(int block) const { return offsets[block] == none; }

  const SectionedProblem* sections;
  Offsets offsets;                   // a block
  Offsets refuted;                   // a block: an offset that is known to lead to no solution
  std::vector<std::int64_t> floors;  // a section
  std::vector<std::int64_t> slack;   // a section: the capacity less the floor and the waiting blocks
  std::vector<int> crossing;         // a section: the waiting blocks that are in the one before it too
  std::int64_t capacity;
};

}  // namespace circlet
