// Reports with a row for every sample, which are written in pieces and so cannot be a Table.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "data/dataset.h"

namespace circlet::app {

using WriteText = std::function<void(std::string_view)>;

// Gathers rows into pieces of some kilobytes.
class RowWriter {
 public:
  RowWriter(WriteText write, std::string header) : write_(std::move(write)), text_(std::move(header)) {}

  void add(std::string_view row);
  void flush();

 private:
  WriteText write_;
  std::string text_;
};

// Its cells end in the gap to the next column. A very long name is shown whole, and pushes its own row along.
class NameColumn {
 public:
  static constexpr int widest = 60;

  explicit NameColumn(std::string title);

  void widen(std::string_view name);
  std::string cell(std::string_view name) const;
  std::string title() const { return cell(title_); }

 private:
  std::string title_;
  int width_;
};

bool is_ascii(std::string_view text);
bool has_ascii_sample_names(const Dataset& data);

// Excel reads UTF-8 only after a byte order mark. ASCII needs none, and some scripts stumble over one.
std::string csv_header(std::string_view columns, bool has_only_ascii);

}  // namespace circlet::app
