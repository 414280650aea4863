#include "data/labelled/text_files.h"

#include <algorithm>
#include <utility>

#include "base/byte_order_mark.h"
#include "data/files/csv_numbers.h"
#include "data/files/words.h"

namespace circlet {

std::string read_text(const std::string& path) { return text_in(open_bytes(path), path); }

char first_printed(std::string_view start) {
  using namespace std::string_view_literals;
  const std::size_t at = start.find_first_not_of(" \t\r\n\0\xef\xbb\xbf\xff\xfe"sv);
  return at == start.npos ? '\0' : start[at];
}

void for_each_line(std::string_view text, const std::function<void(std::string_view, Index)>& visit) {
  for (Index number = 1; !text.empty(); ++number) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    visit(trimmed(text.substr(0, end)), number);
    text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
  }
}

std::optional<double> number_in(std::string_view text) {
  if (text.find_first_of("0123456789") == text.npos) return std::nullopt;
  return parse_csv_number(trimmed(text));
}

}  // namespace circlet
