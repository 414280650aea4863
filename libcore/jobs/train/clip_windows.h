// How recordings of any length become a streaming model's training samples, which all have one number of calls.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "data/dataset.h"

namespace circlet {

struct ClipModel {
  Index memory = 0;  // how many calls its state reaches back
  Index scores = 1;  // in its first output
};

struct ClipWindowShape {
  Index calls = 1;
  Index skipped = 0;  // of a clip's calls, the first that do not count
  Index overlap = 0;  // likewise of a recording's later pieces, which only fill the state with what came before
};

// For all the clips of these data sets. With `has_context` it leaves room to fill the state ahead of a typical clip.
// Throws at a clip that is too short, or too long and not to be cut.
ClipWindowShape shape_of_windows(std::span<const Dataset* const> sets, const ClipModel& model, Index skipped,
                                 bool has_context);

// The calls of each clip, from the fewest to the most.
std::vector<Index> sorted_lengths(std::span<const Dataset* const> sets);

// A window holds a clip, or a piece of a long recording of the background: no call of that may score, so each piece
// has the same target. Reading allocates nothing.
class ClipWindows {
 public:
  // With `has_context`, most clips come after others and after pauses, as in a stream. The data outlives this.
  ClipWindows(const Dataset& data, const ClipModel& model, const ClipWindowShape& shape, bool has_context);

  Index size() const { return std::ssize(pieces_); }
  Index clip_of(Index window) const { return pieces_[window].clip; }
  // As the data's, with each piece for a sample.
  std::vector<Index> class_counts(int output) const;

  // The context follows from the window's number, the seed and the epoch.
  void read_calls(Index window, const EpochAugmentation& epoch, std::span<float> out) const;
  void read_counted(Index window, const EpochAugmentation& epoch, std::span<float> out) const;

 private:
  struct Piece {
    Index clip = 0, first = 0, calls = 0;
    std::optional<Index> background_class;
  };
  class Draws;
  class Writer;

  Index start_of(const Piece& piece, Draws& draws) const;
  void add_context(Writer& writer, Index end, Draws& draws) const;

  const Dataset& data_;
  ClipWindowShape shape_;
  bool has_context_;
  std::vector<Piece> pieces_;
  std::vector<Piece> context_;  // those of the background, or all where there is none
};

}  // namespace circlet
