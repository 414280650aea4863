#include "commands/predict/rows.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/byte_order_mark.h"
#include "term/text.h"

namespace circlet::app {

void RowWriter::add(std::string_view row) {
  constexpr std::size_t piece_bytes = 1 << 16;
  text_ += row;
  if (text_.size() >= piece_bytes) flush();
}

void RowWriter::flush() {
  write_(text_);
  text_.clear();
}

NameColumn::NameColumn(std::string title) : title_(std::move(title)), width_(display_width(title_)) {}

void NameColumn::widen(std::string_view name) { width_ = std::clamp(display_width(printable(name)), width_, widest); }

std::string NameColumn::cell(std::string_view name) const {
  std::string text = printable(name);
  return text.append(std::max(0, width_ - display_width(text)) + 2, ' ');
}

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

bool has_ascii_sample_names(const Dataset& data) {
  for (Index sample = 0; sample < data.size(); ++sample) {
    if (!is_ascii(data.sample_name(sample))) return false;
  }
  return true;
}

std::string csv_header(std::string_view columns, bool has_only_ascii) {
  return fmt::format("{}{}\n", has_only_ascii ? "" : byte_order_mark, columns);
}

}  // namespace circlet::app
