#include "data/files/csv_layout.h"

#include <algorithm>
#include <exception>
#include <filesystem>
#include <map>

#include "base/diagnostic.h"
#include "base/limits.h"
#include "data/files/csv_columns.h"
#include "data/files/csv_header.h"
#include "data/files/csv_numbers.h"
#include "data/files/csv_rows.h"
#include "data/files/path_list.h"
#include "data/files/words.h"

namespace circlet {
namespace {

Index count_numbers(const CsvRow& row) {
  return std::ranges::count_if(row.fields,
                               [](const std::string& field) { return parse_csv_number(field).has_value(); });
}

bool is_mostly_numbers(const CsvRow& row) { return 2 * count_numbers(row) >= std::ssize(row.fields); }

// Under the wrong delimiter, a row's last name has the fields ahead of it stuck on.
Index count_files(const CsvRow& row, IsFileName is_file_name) {
  return std::ranges::count_if(row.fields, [&](const std::string& field) {
    return is_file_name != nullptr && field.find_first_of(";\t") == field.npos && is_file_name(field);
  });
}

// The file's first rows under one delimiter.
struct CsvStart {
  char delimiter = ',';
  std::vector<CsvRow> rows;
  std::exception_ptr fault;     // that ended them early
  Index width = 0;              // the commonest, with each row weighing as much as it has fields
  double share_of_numbers = 0;  // and of file names
};

CsvStart read_csv_start(const std::string& path, const std::shared_ptr<const ByteSource>& bytes, char delimiter,
                        IsFileName is_file_name) {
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
      const Index width = std::ssize(row->fields), row_numbers = count_numbers(*row) + count_files(*row, is_file_name);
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
CsvStart read_with_best_delimiter(const std::string& path, const std::shared_ptr<const ByteSource>& bytes,
                                  IsFileName is_file_name) {
  std::optional<CsvStart> best;
  for (const char delimiter : csv_delimiters) {
    CsvStart start = read_csv_start(path, bytes, delimiter, is_file_name);
    if (!best || (start.width > 1 && (best->width <= 1 || start.share_of_numbers >= best->share_of_numbers))) {
      best = std::move(start);
    }
  }
  if (best->width <= 1) {  // spaces are also within words, so they come last, and only between numbers
    CsvStart spaced = read_csv_start(path, bytes, ' ', nullptr);
    if (spaced.width > 1 && spaced.share_of_numbers > 0.5) best = std::move(spaced);
  }
  if (best->fault) std::rethrow_exception(best->fault);
  if (best->rows.empty()) fail(Code::BadData, "{}: expected rows of numbers, found an empty file", path);
  return std::move(*best);
}

bool is_bracketed(const std::string& field) {
  return (field.starts_with('[') && field.ends_with(']')) || (field.starts_with('(') && field.ends_with(')'));
}

// Such as "s,g,g" below the header. A sample whose values are missing, or have their units on them, is no such row.
bool holds_units(const CsvRow& row, const CsvLayout& layout) {
  constexpr std::size_t longest_unit = 24;
  // Dashes stand for no unit, unless the row has a label.
  const auto is_blank = [&](Index column) {
    return column >= std::ssize(row.fields) || row.fields[column].empty() || row.fields[column] == "-";
  };
  if (std::ranges::all_of(layout.value_columns, is_blank)) {
    return std::ranges::count(row.fields, "-") >= 2 && std::ranges::all_of(layout.label_columns, is_blank);
  }
  Index units = 0;
  for (const Index column : layout.value_columns) {
    if (is_blank(column)) continue;
    const std::string& field = row.fields[column];
    const bool starts_as_number = field.find_first_of("0123456789+-.#$") == 0 && !field.starts_with("1/");
    if (starts_as_number || parse_csv_number(field) || means_missing(field) || folded_case(field) == "inf" ||
        field.size() > longest_unit) {
      return false;
    }
    units += is_bracketed(field) ? 2 : 1;
  }
  const auto has_number = [&](Index column) {
    return column < std::ssize(row.fields) && parse_csv_number(row.fields[column]);
  };
  return units >= 2 && std::ranges::none_of(layout.label_columns, has_number);
}

const CsvRow* header_above_numbers(const std::string& path, const CsvStart& start) {
  const auto is_full = [&](const CsvRow& row) { return std::ssize(row.fields) == start.width; };
  const auto first =
      std::ranges::find_if(start.rows, [&](const CsvRow& row) { return is_full(row) && is_mostly_numbers(row); });
  // Rows in between have a number, so they are faulty samples, to be reported.
  const CsvRow* header = nullptr;
  for (auto row = start.rows.begin(); row != first; ++row) {
    if (!is_full(*row)) continue;
    const bool is_below_comment =
        header != nullptr && may_be_comment(header->fields[0]) && !may_be_comment(row->fields[0]);
    const bool may_replace =
        count_numbers(*row) == 0 && (start.width <= 2 || is_below_comment) && !is_bracketed(row->fields.back());
    if (header == nullptr || may_replace) header = &*row;
  }
  if (first == start.rows.end()) return header;
  return header == nullptr && is_header_of_numbers(path, {first, start.rows.end()}) ? &*first : header;
}

std::vector<std::string> column_names(const CsvRow& row) {
  std::vector<std::string> names = row.fields;
  if (names[0].starts_with("# ")) names[0].erase(0, 2);  // as numpy.savetxt writes a header
  return names;
}

// The first row that has the label as a whole, or one of its parts that is no number.
const CsvRow* header_with(const CsvStart& start, const std::string& label) {
  std::vector<std::string> wanted = split_at_commas(label);
  if (wanted.size() > 1) wanted.push_back(label);
  std::erase_if(wanted, [](const std::string& name) { return name.empty() || as_numeral(name); });
  const auto row = std::ranges::find_if(start.rows, [&](const CsvRow& candidate) {
    const std::vector<std::string> names = column_names(candidate);
    return 2 * std::ssize(names) > start.width &&
           std::ranges::any_of(wanted, [&](const std::string& name) { return !columns_named(names, name).empty(); });
  });
  return row == start.rows.end() ? nullptr : &*row;
}

// Numbers could also be a sample's, so all of them have to be there.
const CsvRow* header_with_most(const CsvStart& start, std::span<const std::string> names) {
  const bool has_word = std::ranges::any_of(names, [](const std::string& name) { return !parse_csv_number(name); });
  const CsvRow* best = nullptr;  // a title may list some of them too
  Index most = has_word ? std::ssize(names) / 2 : std::ssize(names) - 1;
  for (const CsvRow& row : start.rows) {
    if (2 * std::ssize(row.fields) <= start.width) continue;
    const Index count = count_named(column_names(row), names);
    if (count > most) best = &row;
    most = std::max(most, count);
    if (most == std::ssize(names)) break;
  }
  return best;
}

// Such a table may have no numbers to tell its samples by.
const CsvRow* header_above_files(const CsvStart& start, const CsvRow& first) {
  const CsvRow* header = nullptr;
  for (const CsvRow* row = start.rows.data(); row != &first; ++row) {
    if (std::ssize(row->fields) == start.width && (header == nullptr || start.width <= 2)) header = row;
  }
  return header;
}

// Of several, as with a column of addresses on the web, the one whose file is there.
std::optional<Index> find_file_column(const std::string& path, const CsvLayout& layout, const CsvRow& first,
                                      IsFileName is_file_name) {
  std::vector<Index> columns;
  for (Index column = 0; column < std::min<Index>(layout.width, std::ssize(first.fields)); ++column) {
    const bool is_label = std::ranges::count(layout.label_columns, column) > 0;
    if (!is_label && is_file_name(first.fields[column])) columns.push_back(column);
  }
  if (columns.size() <= 1) return columns.empty() ? std::nullopt : std::optional(columns[0]);
  std::vector<std::string> names;
  std::optional<Index> present;
  for (const Index column : columns) {
    std::error_code missing;
    if (!std::filesystem::exists(file_in(std::filesystem::path(path).parent_path(), first.fields[column]), missing))
      continue;
    names.push_back(first.fields[column]);
    present = column;
  }
  if (names.size() <= 1) return present.value_or(columns[0]);
  fail(Code::BadData, "{}, line {}: expected one column of file names, found {}; leave just the input's", path,
       first.line, list_some(names));
}

}  // namespace

CsvLayout find_csv_layout(const std::string& path, const std::shared_ptr<const ByteSource>& bytes,
                          const std::optional<std::string>& label, const WantedColumns& wanted,
                          IsFileName is_file_name) {
  const CsvStart start = read_with_best_delimiter(path, bytes, is_file_name);
  const std::span<const std::string> columns = wanted.names;
  const bool are_numbers = wanted.are_chosen && std::ranges::all_of(columns, [](const std::string& name) {
                             return as_numeral(name).has_value();
                           });
  const CsvRow* const with_columns = columns.empty() || are_numbers ? nullptr : header_with_most(start, columns);
  const CsvRow* header = label ? header_with(start, *label) : nullptr;
  if (header == nullptr) header = with_columns;
  // A title may name a file too.
  const auto with_file = std::ranges::find_if(start.rows, [&](const CsvRow& row) {
    const bool may_be_sample = header != nullptr ? row.line > header->line : 2 * std::ssize(row.fields) > start.width;
    return may_be_sample && count_files(row, is_file_name) > 0;
  });
  const bool has_files = with_file != start.rows.end() && with_columns == nullptr;
  if (header == nullptr) header = has_files ? header_above_files(start, *with_file) : header_above_numbers(path, start);

  CsvLayout layout{.delimiter = start.delimiter, .width = start.width};
  if (header != nullptr) {
    layout.header = column_names(*header);
    layout.first_line = header->line + 1;
    layout.width = std::ssize(layout.header);
  } else if (has_files) {
    layout.first_line = with_file->line;
  } else {
    const auto first = std::ranges::find_if(start.rows, [](const CsvRow& row) { return count_numbers(row) > 0; });
    if (first != start.rows.end()) layout.first_line = first->line;
  }
  if (label) layout.label_columns = find_label_columns(path, layout, *label);
  if (has_files) layout.file_column = find_file_column(path, layout, *with_file, is_file_name);
  for (Index column = 0; column < layout.width; ++column) {
    const bool is_unnamed =
        header != nullptr && (layout.header[column].empty() || layout.header[column].starts_with("Unnamed: "));
    if (!is_unnamed && std::ranges::count(layout.label_columns, column) == 0) layout.value_columns.push_back(column);
  }
  if (layout.file_column) return layout;
  if (header != nullptr && header != &start.rows.back() && holds_units(header[1], layout)) {
    layout.first_line = header[1].line + 1;
  }
  if (wanted.are_chosen) {
    layout.value_columns = find_chosen_columns(path, layout, columns);
  } else if (!columns.empty() && layout.has_names()) {
    layout.value_columns = find_named_columns(path, layout, columns);
  }
  return layout;
}

bool CsvLayout::has_names() const {
  if (header.empty()) return false;
  std::span<const std::string> names = header;
  if (names[0].empty()) names = names.subspan(1);
  if (std::ranges::count(label_columns, width - 1) > 0 && names.size() > 1) names = names.first(names.size() - 1);
  return !are_column_numbers(names);
}

bool may_be_comment(std::string_view first_field) {
  return first_field.starts_with('#') || first_field.starts_with("//");
}

void drop_empty_fields_at_end(std::vector<std::string>& fields) {
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
}

}  // namespace circlet
