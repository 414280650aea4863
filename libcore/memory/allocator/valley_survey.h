// Works out what can go on the floor of a valley, and which block to try there first.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "memory/allocator/skyline.h"

namespace circlet {

struct Prospect {
  enum class Kind {
    DeadEnd,
    Empty,   // nothing can go on the floor, so it rises to the rim
    Forced,  // if there is a solution, there is one with `block` on the floor
    Open,
  };
  Kind kind = Kind::DeadEnd;
  int block = 0;
  int choices = 0;  // the ways to settle the section that has the fewest
  int section = 0;
};

class ValleySurvey {
 public:
  explicit ValleySurvey(const SectionedProblem& sections);

  // Of the blocks that could settle the tightest section, proposes the one with the highest priority.
  Prospect survey(const Skyline& skyline, const Valley& valley, std::span<const double> priorities);

 private:
  void keep_blocks_that_tile(const Skyline& skyline, SectionRange range, std::int64_t least_waste);
  Prospect choose(const Skyline& skyline, SectionRange range, std::int64_t least_waste,
                  std::span<const double> priorities);

  std::span<const Block> blocks_;
  std::vector<int> candidates_;
  // One for each boundary between sections.
  std::vector<int> tiled_from_left_, tiled_from_right_, cover_changes_;
};

}  // namespace circlet
