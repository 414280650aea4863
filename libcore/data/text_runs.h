// Lays rows of text into the runs of a decoder.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "data/dataset.h"
#include "data/sample_order.h"

namespace circlet {

struct TextTotals {
  Index tokens = 0;
  Index counted = 0;         // of those, the ones to be learned
  Index most_positions = 0;  // that a row takes
};

// Of the rows at `count` positions of an order, from `first` on, or of all.
TextTotals total_text(const Dataset& data, const SampleOrder& order, Index first, Index count);
TextTotals total_text(const Dataset& data);

// A batch's rows. Where the data's TextLayout packs them, short ones share a run, so a batch has fewer runs than rows
// and costs about what its tokens do. Reading is safe from several threads at once, and allocates nothing.
class TextRuns {
 public:
  // The data outlives this.
  TextRuns(const Dataset& data, const SampleOrder& order, Index first, Index count);

  Index size() const { return std::ssize(first_rows_) - 1; }
  Index first_sample_of(Index run) const { return rows_of(run).front().sample; }
  Index counted_in(Index run) const;

  // Each fills a run. Behind its rows, tokens and places are 0, and no next token counts.
  void read_tokens(Index run, std::span<std::int64_t> out) const;
  // Each token's place in its own row.
  void read_places(Index run, std::span<std::int64_t> out) const;
  void read_next_tokens(Index run, std::span<float> out) const;

 private:
  struct Row {
    Index sample = 0, positions = 0, counted = 0;
    Index run = 0, offset = 0;
  };

  void pack();
  std::span<const Row> rows_of(Index run) const;

  const Dataset& data_;
  std::vector<Row> rows_;          // by run
  std::vector<Index> first_rows_;  // of each run, and then the number of rows
};

}  // namespace circlet
