#include "jobs/pack/buffer_list.h"

#include <algorithm>
#include <charconv>
#include <exception>
#include <unordered_map>

#include "base/diagnostic.h"
#include "data/files/csv_rows.h"
#include "data/files/words.h"

namespace circlet {
namespace {

constexpr int rows_searched_for_header = 100;
constexpr std::size_t longest_quoted_value = 60;
// For a step, a size and the sum of all sizes. Two such numbers add up without overflow.
constexpr std::int64_t largest_number = (std::int64_t{1} << 62) - 1;
constexpr std::array<std::string_view, 4> required_columns{"id", "lower", "upper", "size"};

struct Header {
  char delimiter = ',';
  CsvRow row;  // in lower case

  std::size_t position(std::string_view column) const {
    return static_cast<std::size_t>(std::ranges::find(row.fields, column) - row.fields.begin());
  }
  bool has(std::string_view column) const { return position(column) < row.fields.size(); }
  auto required_found() const {
    return std::ranges::count_if(required_columns, [&](std::string_view column) { return has(column); });
  }
};

CsvRow in_lower_case(CsvRow row) {
  for (std::string& field : row.fields) field = folded_case(field);
  return row;
}

void require_columns(const std::string& path, const Header& header) {
  for (const std::string_view column : required_columns) {
    const auto count = std::ranges::count(header.row.fields, column);
    if (count == 1) continue;
    fail(Code::BadData, "{}, line {}: expected the columns id, lower, upper and size once each, found {} named {}",
         path, header.row.line, count == 0 ? "none" : "several", column);
  }
}

// The row, under any delimiter, that names the most of the columns.
Header find_header(const std::string& path, const Bytes& contents) {
  Header best;
  std::exception_ptr misquoted;
  for (const char delimiter : csv_delimiters) {
    CsvRows rows(path, contents, delimiter);
    try {
      for (int i = 0; i < rows_searched_for_header && best.required_found() < std::ssize(required_columns); ++i) {
        const auto row = rows.next();
        if (!row) break;
        const Header header{delimiter, in_lower_case(*row)};
        if (header.required_found() > best.required_found()) best = header;
      }
    } catch (const Error&) {  // under the wrong delimiter, good quotes look out of place
      misquoted = std::current_exception();
    }
  }
  if (best.required_found() == 0) {
    if (misquoted) std::rethrow_exception(misquoted);
    fail(Code::BadData, "{}: expected a header with the columns id, lower, upper and size, found none", path);
  }
  require_columns(path, best);
  return best;
}

struct Record {
  const std::string& path;
  const Header& header;
  const CsvRow& row;

  std::string_view text(std::string_view column) const {
    const std::size_t position = header.position(column);
    return header.has(column) && position < row.fields.size() ? row.fields[position] : std::string_view();
  }

  [[noreturn]] void reject(std::string_view column, std::string_view expected) const {
    fail(Code::BadData, "{}, line {}: expected {} to be {}, found '{}'", path, row.line, column, expected,
         text(column).substr(0, longest_quoted_value));
  }

  std::int64_t number(std::string_view column) const {
    std::string_view digits = text(column);
    if (digits.ends_with(".0")) digits.remove_suffix(2);  // as data frames write whole numbers
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    if (error != std::errc() || end != digits.data() + digits.size() || value < 0 || value > largest_number) {
      reject(column, "a whole number in plain digits, from 0 to below 2^62");
    }
    return value;
  }

  PlannedBuffer buffer() const {
    // An unquoted 1,024 would shift the fields after it.
    for (std::size_t i = header.row.fields.size(); i < row.fields.size(); ++i) {
      if (row.fields[i].empty()) continue;
      fail(Code::BadData, "{}, line {}: expected {} fields as in the header, found {}", path, row.line,
           header.row.fields.size(), row.fields.size());
    }
    if (text("id").empty()) reject("id", "a name");
    const std::int64_t lower = number("lower"), upper = number("upper");
    if (upper <= lower) reject("upper", fmt::format("above lower ({}), as it is the step after the last", lower));
    if (!text("alignment").empty() && number("alignment") > 1) reject("alignment", "1, as offsets are not aligned");
    return {.name = std::string(text("id")), .bytes = number("size"), .first = lower, .last = upper - 1};
  }
};

}  // namespace

std::vector<PlannedBuffer> read_buffer_list(const std::string& path, const Bytes& contents) {
  const Header header = find_header(path, contents);
  std::vector<PlannedBuffer> buffers;
  std::unordered_map<std::string, std::int64_t> line_of_id;
  std::int64_t total_bytes = 0;
  CsvRows rows(path, contents, header.delimiter);
  while (const auto row = rows.next()) {
    if (row->line <= header.row.line) continue;
    const Record record{path, header, *row};
    const PlannedBuffer& buffer = buffers.emplace_back(record.buffer());
    const auto [earlier, is_new] = line_of_id.emplace(buffer.name, row->line);
    if (!is_new) record.reject("id", fmt::format("different from that on line {}", earlier->second));
    if (buffer.bytes == total_bytes && folded_case(buffer.name) == "total") {
      fail(Code::BadData, "{}, line {}: expected a buffer, found the total of the rows above; remove it", path,
           row->line);
    }
    total_bytes += buffer.bytes;
    if (total_bytes > largest_number) {
      fail(Code::LimitExceeded, "{}, line {}: the sizes up to here add up to 2^62 bytes or more", path, row->line);
    }
  }
  return buffers;
}

}  // namespace circlet
