#include "render/table.h"

#include <algorithm>
#include <utility>

#include "term/text.h"

namespace circlet::app {
namespace {

constexpr int gutter = 2;  // before every column
constexpr int narrowest_elastic = 10;

}  // namespace

void Table::add(std::vector<std::string> cells) {
  for (std::string& cell : cells) cell = printable(cell);
  rows_.push_back({std::move(cells)});
}

void Table::add_whole(std::vector<std::string> cells) {
  add(std::move(cells));
  rows_.back().is_whole = true;
}

std::vector<int> Table::fitted_widths(int width) const {
  std::vector<int> widths(columns_.size());
  for (const auto& row : rows_) {
    for (std::size_t c = 0; c < widths.size(); ++c) widths[c] = std::max(widths[c], display_width(row.cells[c]));
  }
  int excess = -width;
  for (std::size_t c = 0; c < widths.size(); ++c) {
    if (widths[c] == 0) continue;
    widths[c] = std::max(std::min(widths[c], width), display_width(columns_[c].title));
    excess += gutter + widths[c];
  }
  const auto narrow = [&](Kind one, Kind other) {
    for (; excess > 0; --excess) {
      int* widest = nullptr;
      for (std::size_t c = 0; c < widths.size(); ++c) {
        const bool yields = columns_[c].kind == one || columns_[c].kind == other;
        if (yields && widths[c] > (widest ? *widest : narrowest_elastic)) widest = &widths[c];
      }
      if (!widest) break;
      --*widest;
    }
  };
  narrow(Elastic, Wrapped);
  narrow(Label, Elastic);
  return widths;
}

std::string Table::line(const std::vector<std::string>& cells, const std::vector<int>& widths) const {
  std::string text;
  for (std::size_t c = 0; c < widths.size(); ++c) {
    if (widths[c] == 0) continue;
    const std::string cell = shorten(cells[c], widths[c]);
    const int padding = std::max(0, widths[c] - display_width(cell));
    const int before = columns_[c].kind == Number ? padding : 0;
    text.append(gutter + before, ' ').append(cell).append(padding - before, ' ');
  }
  text.erase(text.find_last_not_of(' ') + 1);
  return text;
}

// The lines up to each label that its column cannot hold. The row keeps only the cells after the last of them.
std::string Table::take_long_labels(Row& row, const std::vector<int>& widths, int width) const {
  std::string text;
  int start = gutter;
  for (std::size_t c = 0; c < widths.size(); ++c) {
    const bool stays_whole = columns_[c].kind == Label || (columns_[c].kind == Elastic && row.is_whole);
    if (stays_whole && display_width(row.cells[c]) > widths[c]) {
      const std::string label = shorten(std::exchange(row.cells[c], ""), std::max(widths[c], width - gutter));
      const int place = std::max(gutter, std::min(start, width - display_width(label)));
      std::string ahead = line(row.cells, {widths.begin(), widths.begin() + static_cast<std::ptrdiff_t>(c)});
      if (!ahead.empty() && display_width(ahead) + gutter > place) text.append(std::exchange(ahead, "")).append("\n");
      text.append(ahead).append(place - display_width(ahead), ' ').append(label).append("\n");
      std::fill_n(row.cells.begin(), c, "");
    }
    if (widths[c] > 0) start += widths[c] + gutter;
  }
  return text;
}

std::string Table::lines(Row row, const std::vector<int>& widths, int width) const {
  std::string text = take_long_labels(row, widths, width);
  row.cells.resize(widths.size());
  const std::vector<std::string>& cells = row.cells;
  if (!text.empty() && std::ranges::all_of(cells, [](const std::string& cell) { return cell.empty(); })) return text;
  std::vector<std::vector<std::string>> rows = {cells};
  for (std::size_t c = 0; c < widths.size(); ++c) {
    if (columns_[c].kind != Wrapped) continue;
    const std::vector<std::string> pieces = wrap(cells[c], widths[c]);
    rows.resize(std::max(rows.size(), pieces.size()), std::vector<std::string>(cells.size()));
    for (std::size_t r = 0; r < pieces.size(); ++r) rows[r][c] = pieces[r];
  }
  for (const auto& pieces : rows) text.append(line(pieces, widths)).append("\n");
  return text;
}

std::string Table::with_last_column_below(int width) const {
  Table rest(std::vector<Column>(columns_.begin(), columns_.end() - 1));
  rest.rows_ = rows_;
  const std::vector<int> widths = rest.fitted_widths(width);
  const int indent = gutter + (widths[0] > 0 ? widths[0] + gutter : 0);
  std::string text = rest.header(widths);
  for (const Row& row : rows_) {
    text += rest.lines(row, widths, width);
    if (row.cells.back().empty()) continue;
    for (const std::string& piece : wrap(row.cells.back(), width - indent))
      text.append(indent, ' ').append(shorten(piece, std::max(width - indent, narrowest_elastic))).append("\n");
  }
  return text;
}

std::string Table::header(const std::vector<int>& widths) const {
  std::vector<std::string> titles(columns_.size());
  std::ranges::transform(columns_, titles.begin(), &Column::title);
  const std::string text = line(titles, widths);
  return text.empty() ? "" : styled(text, Style::Dim) + "\n";
}

std::string Table::render(int width) const {
  if (rows_.empty()) return "  none\n";
  const std::vector<int> widths = fitted_widths(width);
  int needed = 0;
  for (const int column : widths) needed += column > 0 ? gutter + column : 0;
  if (needed > width && widths.size() > 1 && columns_.back().kind == Wrapped) return with_last_column_below(width);

  std::string text = header(widths);
  for (const auto& row : rows_) text += lines(row, widths, width);
  return text;
}

}  // namespace circlet::app
