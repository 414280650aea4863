#include "data/labelled/text_files.h"

#include <iconv.h>

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "base/byte_order_mark.h"
#include "base/diagnostic.h"
#include "data/files/csv_numbers.h"
#include "io/spool.h"

namespace circlet {

std::shared_ptr<const ByteSource> as_utf8(std::shared_ptr<const ByteSource> bytes, const std::string& path) {
  if (!is_marked_as_utf16(first_bytes(*bytes, 2))) return bytes;
  iconv_t opened = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(opened) == -1) {
    fail(Code::BadData, "{}: this system cannot convert UTF-16; save the file as UTF-8", path);
  }
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);
  constexpr Index piece = 16384;
  std::vector<char> in(piece), out(2 * piece);
  Spool text(path);
  for (Index done = 0; done < bytes->size();) {
    const Index count = std::min(piece, bytes->size() - done);
    bytes->read(done, std::as_writable_bytes(std::span(in).first(count)));
    char *from = in.data(), *to = out.data();
    std::size_t unread = count, room = out.size();
    iconv(converter.get(), &from, &unread, &to, &room);
    if (from == in.data()) fail(Code::BadData, "{}: expected UTF-16 text, found other bytes at {}", path, done);
    text.append(std::as_bytes(std::span(out.data(), to)));
    done += from - in.data();
  }
  return text.finish();
}

std::string text_in(std::shared_ptr<const ByteSource> bytes, const std::string& path) {
  const auto text = as_utf8(std::move(bytes), path);
  return std::string(without_byte_order_mark(first_bytes(*text, text->size())));
}

std::string read_text(const std::string& path) { return text_in(open_bytes(path), path); }

char first_printed(std::string_view start) {
  using namespace std::string_view_literals;
  const std::size_t at = start.find_first_not_of(" \t\r\n\0\xef\xbb\xbf\xff\xfe"sv);
  return at == start.npos ? '\0' : start[at];
}

std::string_view without_spaces_around(std::string_view text) {
  constexpr std::string_view spaces = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(spaces), text.size()));
  return text.substr(0, text.find_last_not_of(spaces) + 1);
}

void for_each_line(std::string_view text, const std::function<void(std::string_view, Index)>& visit) {
  for (Index number = 1; !text.empty(); ++number) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    visit(without_spaces_around(text.substr(0, end)), number);
    text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
  }
}

std::optional<double> number_in(std::string_view text) {
  if (text.find_first_of("0123456789") == text.npos) return std::nullopt;
  return parse_csv_number(without_spaces_around(text));
}

}  // namespace circlet
