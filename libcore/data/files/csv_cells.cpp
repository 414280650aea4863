#include "data/files/csv_cells.h"

#include <algorithm>
#include <utility>

#include "data/files/csv_numbers.h"

namespace circlet {

// A row that could be a sample is one, unless a number is due where a space follows the mark.
bool is_comment_row(const CsvLayout& layout, const CsvRow& row) {
  const std::string& first = row.fields[0];
  if (!may_be_comment(first)) return false;
  const auto is_number = [](const std::string& field) { return parse_csv_number(field).has_value(); };
  const bool has_numbers = std::ranges::any_of(row.fields, is_number);
  const bool is_prose = first.size() == 1 || first.starts_with("# ") || first.starts_with("//");
  if (std::ssize(row.fields) != layout.width) return is_prose || !has_numbers;
  return is_prose && std::ranges::count(layout.value_columns, 0) > 0;
}

void for_each_row_of_cells(const std::string& path, std::shared_ptr<const ByteSource> bytes, const CsvLayout& layout,
                           const std::function<void(const CsvRow&)>& visit) {
  CsvRows rows(path, std::move(bytes), layout.delimiter);
  while (auto row = rows.next()) {
    drop_empty_fields_at_end(row->fields);
    if (row->line < layout.first_line || row->fields == layout.header || is_comment_row(layout, *row)) continue;
    row->fields.resize(layout.width);
    visit(*row);
  }
}

}  // namespace circlet
