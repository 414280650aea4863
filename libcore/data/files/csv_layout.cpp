#include "data/files/csv_layout.h"

#include <algorithm>
#include <exception>
#include <map>

#include "base/diagnostic.h"
#include "base/limits.h"
#include "data/files/csv_columns.h"
#include "data/files/csv_header.h"
#include "data/files/csv_numbers.h"
#include "data/files/csv_rows.h"
#include "data/files/words.h"

namespace circlet {
namespace {

Index count_numbers(const CsvRow& row) {
  return std::ranges::count_if(row.fields,
                               [](const std::string& field) { return parse_csv_number(field).has_value(); });
}

bool is_mostly_numbers(const CsvRow& row) { return 2 * count_numbers(row) >= std::ssize(row.fields); }

// The file's first rows under one delimiter.
struct CsvStart {
  char delimiter = ',';
  std::vector<CsvRow> rows;
  std::exception_ptr fault;  // that ended them early
  Index width = 0;           // the commonest, with each row weighing as much as it has fields
  double share_of_numbers = 0;
};

CsvStart read_csv_start(const std::string& path, const std::shared_ptr<const ByteSource>& bytes, char delimiter) {
  constexpr Index enough_fields = 1 << 16, enough_wide_rows = 3;
  CsvStart start{.delimiter = delimiter};
  CsvRows rows(path, bytes, delimiter);
  std::map<Index, Index> fields_by_width;
  Index fields = 0, numbers = 0, rows_of_numbers = 0;
  try {
    while (std::ssize(start.rows) < 2 * limits::csv_title_rows &&
           (fields < enough_fields || rows_of_numbers < enough_wide_rows)) {
      auto row = rows.next();
      if (!row) break;
      drop_empty_fields_at_end(row->fields);
      const Index width = std::ssize(row->fields), row_numbers = count_numbers(*row);
      fields_by_width[width] += row_numbers > 0 ? width : 0;
      fields += width;
      numbers += row_numbers;
      rows_of_numbers += row_numbers > 0 ? 1 : 0;
      start.rows.push_back(std::move(*row));
    }
  } catch (const Error& error) {  // under the wrong delimiter, good quotes look out of place
    if (error.code() == Code::LimitExceeded) throw;
    start.fault = std::current_exception();
  }
  for (const auto& [width, weight] : fields_by_width) {
    if (start.width == 0 || weight >= fields_by_width.at(start.width)) start.width = width;
  }
  start.share_of_numbers = static_cast<double>(numbers) / static_cast<double>(std::max<Index>(fields, 1));
  return start;
}

// The delimiter that makes columns, and the most numbers of them. A tie goes against the comma, which can be decimal.
CsvStart read_with_best_delimiter(const std::string& path, const std::shared_ptr<const ByteSource>& bytes) {
  std::optional<CsvStart> best;
  for (const char delimiter : csv_delimiters) {
    CsvStart start = read_csv_start(path, bytes, delimiter);
    if (!best || (start.width > 1 && (best->width <= 1 || start.share_of_numbers >= best->share_of_numbers))) {
      best = std::move(start);
    }
  }
  if (best->fault) std::rethrow_exception(best->fault);
  if (best->rows.empty()) fail(Code::BadData, "{}: expected rows of numbers, found an empty file", path);
  return std::move(*best);
}

const CsvRow* header_above_numbers(const std::string& path, const CsvStart& start) {
  const auto is_full = [&](const CsvRow& row) { return std::ssize(row.fields) == start.width; };
  const auto first =
      std::ranges::find_if(start.rows, [&](const CsvRow& row) { return is_full(row) && is_mostly_numbers(row); });
  // Rows in between have a number, so they are faulty samples, to be reported.
  const CsvRow* header = nullptr;
  for (auto row = start.rows.begin(); row != first; ++row) {
    if (is_full(*row) && (header == nullptr || (count_numbers(*row) == 0 && start.width <= 2))) header = &*row;
  }
  if (first == start.rows.end()) return header;
  return header == nullptr && is_header_of_numbers(path, {first, start.rows.end()}) ? &*first : header;
}

std::vector<std::string> column_names(const CsvRow& row) {
  std::vector<std::string> names = row.fields;
  if (names[0].starts_with("# ")) names[0].erase(0, 2);  // as numpy.savetxt writes a header
  return names;
}

// Those spelled just so, or else those that differ in case.
std::vector<Index> columns_named(std::span<const std::string> names, const std::string& wanted) {
  std::vector<Index> exact, similar;
  for (Index i = 0; i < std::ssize(names); ++i) {
    if (folded_case(names[i]) == folded_case(wanted)) (names[i] == wanted ? exact : similar).push_back(i);
  }
  return exact.empty() ? similar : exact;
}

const CsvRow* header_with(const CsvStart& start, const std::string& label) {
  const auto row = std::ranges::find_if(start.rows, [&](const CsvRow& candidate) {
    return 2 * std::ssize(candidate.fields) > start.width && !columns_named(column_names(candidate), label).empty();
  });
  return row == start.rows.end() ? nullptr : &*row;
}

// Numbers could also be a sample's, so all of them have to be there.
const CsvRow* header_with_most(const CsvStart& start, std::span<const std::string> names) {
  const bool has_word = std::ranges::any_of(names, [](const std::string& name) { return !parse_csv_number(name); });
  const auto row = std::ranges::find_if(start.rows, [&](const CsvRow& candidate) {
    if (2 * std::ssize(candidate.fields) <= start.width) return false;
    const Index count = count_named(column_names(candidate), names);
    return count == std::ssize(names) || (has_word && 2 * count > std::ssize(names));
  });
  return row == start.rows.end() ? nullptr : &*row;
}

Index label_column(const std::string& path, const CsvLayout& layout, const std::string& label) {
  const std::vector<Index> named = columns_named(layout.header, label);
  if (named.size() == 1) return named[0];
  if (named.size() > 1)
    fail(Code::BadData, "{}: expected one column named {}, found {}", path, in_quotes(label), named.size());
  if (const auto number = as_numeral(label); number && *number < layout.width) return *number;
  fail(Code::BadData, "{}: @label: expected a column named {}, found {}; a column's number from 0 to {} will also do",
       path, in_quotes(label), layout.header.empty() ? "no header" : list_some(layout.header), layout.width - 1);
}

}  // namespace

CsvLayout find_csv_layout(const std::string& path, const std::shared_ptr<const ByteSource>& bytes,
                          const std::optional<std::string>& label, std::span<const std::string> columns) {
  const CsvStart start = read_with_best_delimiter(path, bytes);
  const CsvRow* header = label && !as_numeral(*label) ? header_with(start, *label) : nullptr;
  if (header == nullptr && !columns.empty()) header = header_with_most(start, columns);
  if (header == nullptr) header = header_above_numbers(path, start);

  CsvLayout layout{.delimiter = start.delimiter, .width = start.width};
  if (header != nullptr) {
    layout.header = column_names(*header);
    layout.first_line = header->line + 1;
    layout.width = std::ssize(layout.header);
  } else {
    const auto first = std::ranges::find_if(start.rows, [](const CsvRow& row) { return count_numbers(row) > 0; });
    if (first != start.rows.end()) layout.first_line = first->line;
  }
  if (label) layout.label_column = label_column(path, layout, *label);
  for (Index column = 0; column < layout.width; ++column) {
    const bool is_unnamed =
        header != nullptr && (layout.header[column].empty() || layout.header[column].starts_with("Unnamed: "));
    if (!is_unnamed && column != layout.label_column) layout.value_columns.push_back(column);
  }
  if (!columns.empty() && layout.has_names()) layout.value_columns = find_named_columns(path, layout, columns);
  return layout;
}

bool CsvLayout::has_names() const {
  if (header.empty()) return false;
  std::span<const std::string> names = header;
  if (names[0].empty()) names = names.subspan(1);
  if (label_column == width - 1 && names.size() > 1) names = names.first(names.size() - 1);
  return !are_column_numbers(names);
}

void drop_empty_fields_at_end(std::vector<std::string>& fields) {
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
}

}  // namespace circlet
