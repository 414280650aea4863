#include "data/files/csv_header.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "base/diagnostic.h"
#include "data/files/csv_numbers.h"
#include "data/files/words.h"

namespace circlet {
namespace {

// The numbers of a row, taken as a series.
struct RowSeries {
  Index count = 0;
  bool is_ordered = true;  // it only rises, or only falls
  bool is_even = true;     // with equal gaps
};

RowSeries series_of(const CsvRow& row) {
  RowSeries series;
  double last = 0, first_gap = 0;
  for (const std::string& field : row.fields) {
    const auto value = parse_csv_number(field);
    if (!value) continue;
    const double gap = *value - std::exchange(last, *value);
    if (++series.count == 2) first_gap = gap;
    if (series.count < 2) continue;
    series.is_ordered = series.is_ordered && gap * first_gap > 0;
    series.is_even = series.is_ordered && series.is_even && std::abs(gap - first_gap) <= 0.01 * std::abs(first_gap);
  }
  return series;
}

// In how many columns the first row's number is unlike those below it.
struct Unlikeness {
  Index outside = 0;      // of their range
  Index far_outside = 0;  // by three times its width
  Index spelled = 0;      // it alone has no decimals, or is a number at all
};

Unlikeness compare_with_rows_below(const CsvRow& first, std::span<const CsvRow> below) {
  Unlikeness unlike;
  for (std::size_t column = 0; column < first.fields.size(); ++column) {
    const auto value = parse_csv_number(first.fields[column]);
    if (!value) continue;
    double low = std::numeric_limits<double>::infinity(), high = -low;
    bool has_whole = false;
    for (const CsvRow& row : below) {
      if (column >= row.fields.size()) continue;
      const std::string& field = row.fields[column];
      has_whole = has_whole || as_numeral(field.substr(field.starts_with('-') ? 1 : 0)).has_value();
      if (const auto number = parse_csv_number(field)) {
        low = std::min(low, *number);
        high = std::max(high, *number);
      }
    }
    const double excess = std::max(low - *value, *value - high);
    unlike.outside += excess > 0 ? 1 : 0;
    unlike.far_outside += low <= high && excess > 3 * (high - low) ? 1 : 0;
    unlike.spelled += !has_whole && as_numeral(first.fields[column]) ? 1 : 0;
  }
  return unlike;
}

[[noreturn]] void refuse_doubtful_header(const std::string& path, const CsvRow& row) {
  fail(Code::BadData,
       "{}, line {}: {} may be a header or a sample; give the columns names, in place of this line or above it", path,
       row.line, list_some(row.fields));
}

}  // namespace

bool are_column_numbers(std::span<const std::string> fields) {
  for (Index i = 0; i < std::ssize(fields); ++i) {
    if (as_numeral(fields[i]) != i) return false;
  }
  return !fields.empty();
}

bool is_header_of_numbers(const std::string& path, std::span<const CsvRow> rows) {
  constexpr Index enough_rows = 2, unlikely_even = 5, unlikely_ordered = 10;
  const CsvRow& first = rows[0];
  const std::span<const CsvRow> below = rows.subspan(1);
  const RowSeries series = series_of(first);
  if (below.empty() || !series.is_ordered) return false;
  // pandas leaves a gap above its row numbers.
  if (first.fields[0].empty()) return true;

  const Unlikeness unlike = compare_with_rows_below(first, below);
  const auto count_below = [&](bool RowSeries::* property) {
    return std::ranges::count_if(below, [&](const CsvRow& row) { return series_of(row).*property; });
  };
  const bool is_alone_even = series.is_even && 2 * count_below(&RowSeries::is_even) < std::ssize(below);
  if (are_column_numbers(first.fields)) {
    const auto has_point = [](const std::string& field) { return field.find('.') != std::string::npos; };
    if (unlike.spelled > 0 || (series.count > 2 && std::ranges::all_of(below[0].fields, has_point))) return true;
    if (series.count < 3) return std::ssize(below) >= 10 * enough_rows && unlike.outside == series.count;
    if (!is_alone_even) return false;
    if (series.count >= unlikely_even || unlike.outside > 0) return true;
    refuse_doubtful_header(path, first);
  }
  if (series.count < 3) return false;
  const bool is_long = series.count >= unlikely_ordered;
  if (is_long && (is_alone_even || (std::ssize(below) >= enough_rows && count_below(&RowSeries::is_ordered) == 0))) {
    return true;
  }
  // Two or three rows can lie close together by chance.
  if (std::ssize(below) > 2 * enough_rows && 2 * unlike.far_outside > series.count) return true;
  const bool starts_at_zero = parse_csv_number(first.fields[0]) == 0;
  if (is_alone_even && series.count + (starts_at_zero ? 1 : 0) >= unlikely_even) {
    if (unlike.far_outside == series.count && std::ssize(below) >= enough_rows) return true;
    refuse_doubtful_header(path, first);
  }
  return false;
}

}  // namespace circlet
