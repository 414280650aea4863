#include "data/text_runs.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "data/text/token_table.h"

namespace circlet {

TextTotals total_text(const Dataset& data, const SampleOrder& order, Index first, Index count) {
  TextTotals totals;
  for (Index position = first; position < first + count; ++position) {
    const RowSize size = data.text()->size_of(data.number_in_files(order[position]));
    totals.tokens += size.tokens;
    totals.counted += size.counted;
    totals.most_positions = std::max(totals.most_positions, size.positions());
  }
  return totals;
}

TextTotals total_text(const Dataset& data) {
  return total_text(data, SampleOrder::in_file_order(data.size()), 0, data.size());
}

TextRuns::TextRuns(const Dataset& data, const SampleOrder& order, Index first, Index count) : data_(data) {
  rows_.reserve(count);
  for (Index place = 0; place < count; ++place) {
    const Index sample = order[first + place];
    const RowSize size = data.text()->size_of(data.number_in_files(sample));
    rows_.push_back({sample, size.positions(), size.counted, place});
  }
  if (data.text_layout().packs_rows) pack();
  for (Index row = 0; row < count; ++row) {
    if (rows_[row].offset == 0) first_rows_.push_back(row);
  }
  first_rows_.push_back(count);
}

// From the longest down, each row goes to the fullest run that has room for it.
void TextRuns::pack() {
  const Index positions = data_.text_layout().positions;
  std::ranges::stable_sort(rows_, std::greater{}, &Row::positions);
  std::multimap<Index, Index> runs_by_room;
  for (Row& row : rows_) {
    auto fitting = runs_by_room.lower_bound(row.positions);
    if (fitting == runs_by_room.end()) fitting = runs_by_room.emplace(positions, std::ssize(runs_by_room));
    const auto [room, run] = *fitting;
    row.run = run;
    row.offset = positions - room;
    runs_by_room.erase(fitting);
    runs_by_room.emplace(room - row.positions, run);
  }
  std::ranges::stable_sort(rows_, {}, &Row::run);
}

std::span<const TextRuns::Row> TextRuns::rows_of(Index run) const {
  return std::span(rows_).subspan(first_rows_[run], first_rows_[run + 1] - first_rows_[run]);
}

Index TextRuns::counted_in(Index run) const {
  Index counted = 0;
  for (const Row& row : rows_of(run)) counted += row.counted;
  return counted;
}

void TextRuns::read_tokens(Index run, std::span<std::int64_t> out) const {
  std::ranges::fill(out, 0);
  for (const Row& row : rows_of(run)) {
    data_.text()->read_tokens(data_.number_in_files(row.sample), out.subspan(row.offset, row.positions));
  }
}

void TextRuns::read_places(Index run, std::span<std::int64_t> out) const {
  std::ranges::fill(out, 0);
  for (const Row& row : rows_of(run)) {
    const std::span<std::int64_t> own = out.subspan(row.offset, row.positions);
    std::iota(own.begin(), own.end(), 0);
  }
}

void TextRuns::read_next_tokens(Index run, std::span<float> out) const {
  std::ranges::fill(out, -1.0F);
  for (const Row& row : rows_of(run)) {
    data_.text()->read_next_tokens(data_.number_in_files(row.sample), out.subspan(row.offset, row.positions));
  }
}

}  // namespace circlet
