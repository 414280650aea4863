#include "data/files/csv_table.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>

#include "base/diagnostic.h"
#include "base/limits.h"
#include "data/files/csv_columns.h"
#include "data/files/csv_numbers.h"
#include "data/files/csv_rows.h"
#include "data/files/odd_data.h"
#include "data/files/utf8_bytes.h"
#include "data/files/words.h"
#include "io/spool.h"

namespace circlet {
namespace {

// Labels of 0 and 1 are told from other targets by their type.
Array as_integers_if_whole(const Array& doubles) {
  Spool integers(doubles.name);
  bool is_whole = true;
  in_pieces<double>(element_count(doubles.shape), [&](Index start, std::span<double> values) {
    if (is_whole) doubles.read(start, values);
    for (Index i = 0; is_whole && i < std::ssize(values); ++i) {
      is_whole = values[i] == std::trunc(values[i]) && std::abs(values[i]) <= 0x1p53;
      if (is_whole) integers.append_value(static_cast<std::int64_t>(values[i]));
    }
  });
  if (!is_whole) return doubles;
  return {.name = doubles.name, .type = TensorType::Int64, .shape = doubles.shape, .bytes = integers.finish()};
}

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

bool means_total(const std::string& word) {
  constexpr std::array marks{"total", "totals", "grand total", "sum"};
  return std::ranges::count(marks, folded_case(word)) > 0;
}

struct WordUse {
  Index number = 0;
  std::int64_t first_line = 0;
  Index rows = 0;
};

// A slip of the keyboard makes a class of its own.
void warn_of_lone_labels(const std::string& path, const std::map<std::string, WordUse>& uses, Index rows,
                         const Warn& warn) {
  constexpr Index rows_of_a_usual_class = 10;
  const auto is_lone = [](const auto& use) { return use.second.rows == 1; };
  const auto lone = std::ranges::find_if(uses, is_lone);
  if (lone == uses.end() || rows < rows_of_a_usual_class * std::ssize(uses)) return;
  warn_of_odd_data(warn, "{}, line {}: no other row has the label {}{}", path, lone->second.first_line,
                   in_quotes(lone->first), and_more(std::ranges::count_if(uses, is_lone) - 1));
}

}  // namespace

CsvTable::CsvTable(std::string path, std::shared_ptr<const ByteSource> bytes, const std::optional<std::string>& label,
                   const WantedColumns& wanted, IsFileName is_file_name)
    : path_(std::move(path)),
      bytes_(as_utf8(std::move(bytes), path_)),
      layout_(find_csv_layout(path_, bytes_, label, wanted, is_file_name)) {}

std::vector<std::string> CsvTable::value_names() const { return names_of_columns(layout_, layout_.value_columns); }
std::vector<std::string> CsvTable::label_names() const { return names_of_columns(layout_, layout_.label_columns); }

bool CsvTable::order_labels(std::span<const std::string> names) {
  const std::vector<std::string> own = label_names();
  std::vector<Index> ordered;
  for (const std::string& name : names.first(names.size() == own.size() ? own.size() : 0)) {
    for (const Index position : columns_named(own, name)) ordered.push_back(layout_.label_columns[position]);
  }
  if (own.empty() || !std::ranges::is_permutation(ordered, layout_.label_columns)) return false;
  layout_.label_columns = ordered;
  return true;
}

void CsvTable::refuse(std::int64_t line, Index column, std::string_view expected, std::string_view found) const {
  fail(Code::BadData, "{}, line {}, column {}: expected {}, found {}", path_, line,
       layout_.header.empty() ? std::to_string(column) : in_quotes(layout_.header[column]), expected,
       found.empty() ? "nothing" : in_quotes(found));
}

// `written` counts the empty fields at the row's end too.
bool CsvTable::is_cut_off(const CsvRow& row, Index written) const {
  if (!row.is_unended || std::ssize(row.fields) > layout_.width) return false;
  const auto is_absent = [&](Index column) { return column >= std::ssize(row.fields); };
  if (written < layout_.width || std::ranges::any_of(layout_.value_columns, is_absent) ||
      std::ranges::any_of(layout_.label_columns, is_absent)) {
    return true;
  }
  // A card may fill the rest of its block with zero bytes.
  const std::string& last = row.fields.back();
  return last.ends_with('\0') || (!parse_csv_number(last) && parse_csv_number(last + "1"));
}

// Returns the number of rows. Files that were joined repeat their header.
template <class Visit>
Index CsvTable::for_each_row(const Visit& visit, std::int64_t* cut_line) const {
  CsvRows rows(path_, bytes_, layout_.delimiter);
  Index count = 0, totals = 0;
  std::optional<CsvRow> last_total;  // the last row, if a first column that is not read calls it so
  const bool ignores_first =
      std::ranges::count(layout_.value_columns, 0) + std::ranges::count(layout_.label_columns, 0) == 0;
  while (auto row = rows.next()) {
    if (row->line < layout_.first_line) continue;
    const Index written = std::ssize(row->fields);
    drop_empty_fields_at_end(row->fields);
    if (row->fields == layout_.header || is_comment_row(layout_, *row)) continue;
    if (cut_line != nullptr && is_cut_off(*row, written)) {
      *cut_line = row->line;
      break;
    }
    if (written < layout_.width || std::ssize(row->fields) > layout_.width) {
      fail(Code::BadData, "{}, line {}: expected {} fields as in the {}, found {}, the first of them {}", path_,
           row->line, layout_.width, layout_.header.empty() ? "other rows" : "header", row->fields.size(),
           in_quotes(row->fields[0]));
    }
    row->fields.resize(layout_.width);
    ++count;
    if (!visit(*row)) return count;
    last_total = ignores_first && means_total(row->fields[0]) ? std::move(row) : std::nullopt;
    totals += last_total ? 1 : 0;
  }
  if (last_total && totals == 1) refuse(last_total->line, 0, "a sample and no row of totals", last_total->fields[0]);
  if (count == 0 && cut_line == nullptr) {
    fail(Code::BadData, "{}: expected rows of numbers between commas, semicolons or tabs, found none below {}", path_,
         list_some(layout_.header));
  }
  return count;
}

void CsvTable::for_each_row_of_cells(bool is_log, const std::function<void(const CsvRow&)>& visit) const {
  std::int64_t cut_line = 0;
  const auto visit_all = [&](const CsvRow& row) {
    visit(row);
    return true;
  };
  for_each_row(visit_all, is_log ? &cut_line : nullptr);
}

PathList CsvTable::read_files(const std::string& folder) const {
  const Index column = layout_.file_column.value();
  PathList::Builder paths;
  for_each_row([&](const CsvRow& row) {
    const std::string& name = row.fields[column];
    if (name.empty()) refuse(row.line, column, "a file's name", name);
    paths.add(file_in(folder, name));
    return true;
  });
  return paths.finish();
}

Array CsvTable::read_values(bool as_float32) const { return read_numbers(layout_.value_columns, as_float32); }

CsvLog CsvTable::read_log(bool with_labels, Index least_rows, bool as_float32) const {
  CsvLog log;
  LabelStretch stretch;
  const auto end_stretch = [&] {
    if (stretch.rows >= least_rows) log.stretches.push_back(stretch);
  };
  log.values = read_numbers(layout_.value_columns, as_float32, &log.cut_line, [&](const CsvRow& row) {
    if (with_labels && (stretch.rows == 0 || row.fields[layout_.label_columns[0]] != stretch.label)) {
      check_label(row);
      end_stretch();
      stretch = {row.fields[layout_.label_columns[0]], stretch.first_row + stretch.rows};
    }
    ++stretch.rows;
  });
  end_stretch();
  return log;
}

void CsvTable::check_label(const CsvRow& row) const {
  const Index column = layout_.label_columns[0];
  const std::string& word = row.fields[column];
  if (word.empty()) refuse(row.line, column, "a label", word);
  if (!is_utf8(word))
    fail(Code::BadData, "{}, line {}: the label is not in UTF-8; save the file as CSV UTF-8", path_, row.line);
}

Array CsvTable::read_numbers(std::span<const Index> columns, bool as_float32, std::int64_t* cut_line,
                             const std::function<void(const CsvRow&)>& also) const {
  Spool spool(path_);
  DecimalMarks marks;
  std::vector<double> doubles;
  std::vector<float> floats;
  const auto read_row = [&](const CsvRow& row) {
    doubles.clear();
    for (const Index column : columns) {
      const std::string& field = row.fields[column];
      const auto value = parse_csv_number(field);
      if (!value) refuse(row.line, column, "a finite number, without units or thousands separators", field);
      if (std::abs(*value) > std::numeric_limits<float>::max()) refuse(row.line, column, "a float32 value", field);
      marks.note(field, row.line);
      doubles.push_back(*value);
    }
    if (as_float32) floats.assign(doubles.begin(), doubles.end());
    spool.append(as_float32 ? std::as_bytes(std::span(floats)) : std::as_bytes(std::span(doubles)));
    if (also) also(row);
    return true;
  };
  const Index rows = for_each_row(read_row, cut_line);
  marks.check(path_, layout_.delimiter);
  // All logs must have one type, whatever their numbers.
  const Array values{
      path_, as_float32 ? TensorType::Float32 : TensorType::Float64, {rows, std::ssize(columns)}, spool.finish()};
  return as_float32 || cut_line != nullptr ? values : as_integers_if_whole(values);
}

void CsvTable::require_label() const {
  if (label_columns() > 0) return;
  fail(Code::BadData, "{}: name the column of labels with @label, {}", path_,
       header().empty() ? "by its number from 0" : "out of " + list_some(header()));
}

CsvLabels CsvTable::read_labels(std::span<const std::string> known_names, const Warn& warn) const {
  require_label();
  if (label_columns() > 1) return {.array = read_numbers(layout_.label_columns, false)};
  if (auto numbers = read_number_labels(known_names)) return {.array = std::move(*numbers)};
  return read_word_labels(warn);
}

std::optional<Array> CsvTable::read_number_labels(std::span<const std::string> known_names) const {
  Spool spool("the labels of " + path_);
  DecimalMarks marks;
  bool are_numbers = true;
  const Index rows = for_each_row([&](const CsvRow& row) {
    const std::string& field = row.fields[layout_.label_columns[0]];
    const auto value = parse_csv_number(field);
    are_numbers = value && (spool.size() > 0 || std::ranges::count(known_names, field) == 0);
    if (!are_numbers) return false;
    marks.note(field, row.line);
    spool.append_value(*value);
    return true;
  });
  if (!are_numbers) return std::nullopt;
  marks.check(path_, layout_.delimiter);
  return as_integers_if_whole({path_, TensorType::Float64, {rows}, spool.finish()});
}

CsvLabels CsvTable::read_word_labels(const Warn& warn) const {
  const Index column = layout_.label_columns[0];
  Spool spool("the labels of " + path_);
  std::map<std::string, WordUse> uses;
  std::vector<std::string> words;
  std::int64_t last_line = 0;
  const Index rows = for_each_row([&](const CsvRow& row) {
    const std::string& word = row.fields[column];
    const auto [use, is_new] = uses.try_emplace(word, WordUse{std::ssize(words), row.line});
    if (is_new) {
      check_label(row);
      if (std::ssize(words) == limits::classes) {
        fail(Code::LimitExceeded, "{}, line {}: expected at most {} different labels", path_, row.line,
             limits::classes);
      }
      words.push_back(word);
    }
    spool.append_value(use->second.number);
    ++use->second.rows;
    last_line = row.line;
    return true;
  });
  if (means_total(words.back()) && uses[words.back()].first_line == last_line) {
    refuse(last_line, column, "a sample and no row of totals", words.back());
  }
  const auto is_number_or_missing = [](const std::string& word) {
    return parse_csv_number(word) || means_missing(word);
  };
  const auto missing = std::ranges::find_if(words, means_missing);
  if (missing != words.end() && std::ranges::all_of(words, is_number_or_missing)) {
    refuse(uses[*missing].first_line, column, "a number like the other labels", *missing);
  }
  warn_of_lone_labels(path_, uses, rows, warn);
  return {{path_, TensorType::Int64, {rows}, spool.finish()}, std::move(words)};
}

}  // namespace circlet
