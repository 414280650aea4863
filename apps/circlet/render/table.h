// Tables for the terminal.
#pragma once

#include <string>
#include <vector>

#include "term/terminal.h"

namespace circlet::app {

// Aligned columns. Cells may hold any bytes, and a column whose cells are all empty is left out.
class Table {
 public:
  enum Kind {
    Text,
    Number,   // aligned to the right
    Elastic,  // shortened where the table would not fit
    Wrapped,  // narrowed likewise, but its words run on over further lines; as the last column, it may go below the row
    Label,    // narrowed only if that is not enough; a longer cell stays whole, and its row goes on below it
  };

  struct Column {
    std::string title;
    Kind kind = Text;
  };

  explicit Table(std::vector<Column> columns) : columns_(std::move(columns)) {}

  // One cell a column.
  void add(std::vector<std::string> cells);
  // For a row that names an operator's type within an elastic cell: those stay whole, as labels do.
  void add_whole(std::vector<std::string> cells);

  std::string render(int width = terminal(Stream::Out).width) const;

 private:
  struct Row {
    std::vector<std::string> cells;
    bool is_whole = false;
  };

  std::vector<int> fitted_widths(int width) const;
  std::string with_last_column_below(int width) const;
  std::string header(const std::vector<int>& widths) const;
  std::string line(const std::vector<std::string>& cells, const std::vector<int>& widths) const;
  std::string take_long_labels(Row& row, const std::vector<int>& widths, int width) const;
  std::string lines(Row row, const std::vector<int>& widths, int width) const;

  std::vector<Column> columns_;
  std::vector<Row> rows_;
};

}  // namespace circlet::app
