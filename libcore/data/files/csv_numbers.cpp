#include "data/files/csv_numbers.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/diagnostic.h"
#include "base/spelled_number.h"
#include "data/files/words.h"

namespace circlet {
namespace {

std::optional<double> parse_plain_number(std::string_view text) {
  const std::optional<double> value = spelled_number<double>(text);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

// One to three digits that do not start with 0, the mark, and three digits.
bool looks_grouped(std::string_view number, std::size_t mark) {
  const std::size_t first_digit = number.find_first_not_of("+-");
  return mark > first_digit && mark - first_digit <= 3 && number[first_digit] != '0' && number.size() == mark + 4 &&
         as_numeral(number.substr(mark + 1));
}

}  // namespace

std::optional<double> parse_csv_number(std::string_view text) {
  if (const auto value = parse_plain_number(text)) return value;
  constexpr std::size_t longest_number = 400;
  if (text.size() > longest_number) return std::nullopt;
  std::string plain = folded_case(text);
  if (plain == "true" || plain == "false") return plain == "true" ? 1 : 0;
  constexpr std::string_view typeset_minus = "\u2212";
  if (plain.starts_with(typeset_minus)) plain.replace(0, typeset_minus.size(), 1, '-');
  if (plain.starts_with('+') && !plain.starts_with("+-")) plain.erase(0, 1);
  std::ranges::replace(plain, ',', '.');
  return parse_plain_number(plain);
}

bool means_missing(const std::string& word) {
  constexpr std::array marks{"na", "n/a", "#n/a", "<na>", "nan", "null", "none", "?", "-"};
  return std::ranges::count(marks, folded_case(word)) > 0;
}

void DecimalMarks::note(std::string_view number, std::int64_t line) {
  const auto* mark = std::ranges::find_if(number, [](char c) { return c == '.' || c == ','; });
  if (mark == number.end()) {
    has_unmarked_ = true;
    return;
  }
  Use& use = *mark == '.' ? point_ : comma_;
  if (use.first.empty()) use = {std::string(number), line};
  use.may_group_thousands = use.may_group_thousands && looks_grouped(number, mark - number.begin());
}

void DecimalMarks::check(const std::string& path, char delimiter) const {
  if (!point_.first.empty() && !comma_.first.empty()) {
    fail(Code::BadData,
         "{}: expected one decimal mark, found {} on line {} and {} on line {}; save numbers without thousands "
         "separators",
         path, in_quotes(point_.first), point_.line, in_quotes(comma_.first), comma_.line);
  }
  // Semicolons come from countries with a decimal comma, where a point groups thousands. Numbers with three decimals
  // would all have their mark.
  const bool has_comma = !comma_.first.empty();
  const Use& use = has_comma ? comma_ : point_;
  const bool is_in_doubt = delimiter == ';' ? has_unmarked_ : has_comma;
  if (use.first.empty() || !use.may_group_thousands || !is_in_doubt) return;
  fail(Code::BadData,
       "{}, line {}: the mark in {} may set off decimals or thousands; save the file with commas between the columns, "
       "decimal points and no thousands separators",
       path, use.line, in_quotes(use.first));
}

}  // namespace circlet
