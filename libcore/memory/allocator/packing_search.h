// A complete depth-first search for a packing within a capacity.
//
// Any packing can be pressed down until every block rests on another or on the bottom, so it is enough to decide, for
// a valley of the skyline and a block within it, whether the block goes on the valley's floor. Each dead end comes with
// the range of sections that explains it, and the search jumps back over the moves that lie outside that range, so
// independent stretches of time never multiply each other's work.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "memory/allocator/skyline.h"
#include "memory/allocator/valley_survey.h"

namespace circlet {

class PackingSearch {
 public:
  enum class State { Searching, Packed, Impossible };

  // `priorities` has one a block, and `trouble` one a section: it counts dead ends, and the search adds to it and
  // turns first to the sections where it is high. Both must outlive the search.
  PackingSearch(const SectionedProblem& sections, std::int64_t capacity, std::span<const double> priorities,
                std::span<double> trouble);

  // Makes one move, or backs out of one dead end.
  State step();

  std::int64_t dead_ends() const { return dead_ends_; }
  std::int64_t work() const { return work_; }  // sections and blocks visited
  const Offsets& offsets() const { return skyline_.offsets; }

 private:
  struct Move {
    enum class Kind { Try, Place, Refute, Raise };
    Kind kind = Kind::Try;
    int block = 0;
    std::int64_t bytes = 0;  // the offset, or the rise of the floor; once a Refute is made, the offset it replaced
    SectionRange changed;
    SectionRange reason;  // the sections whose state left no other choice
  };

  void make(Move move);
  Move undo();
  void place(Move::Kind kind, int block, const Valley& valley);
  State jump_back(SectionRange conflict);

  std::span<const Block> blocks_;
  std::span<const double> priorities_;
  std::span<double> trouble_;
  Skyline skyline_;
  ValleySurvey survey_;
  std::vector<Move> moves_;
  std::int64_t dead_ends_ = 0;
  std::int64_t work_ = 0;
};

}  // namespace circlet
