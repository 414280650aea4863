#include "data/words.h"

#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>
#include <charconv>

namespace circlet {

std::string folded_case(std::string_view text) {
  std::string folded(text);
  for (char& c : folded) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return folded;
}

bool is_utf8(std::string text) {
  std::string copy = text;
  char *from = text.data(), *to = copy.data();
  std::size_t unread = text.size(), room = copy.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-8");
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  return unread == 0;
}

std::optional<Index> as_numeral(std::string_view name) {
  Index value = 0;
  const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), value);
  if (error != std::errc{} || end != name.data() + name.size() || name.starts_with('-')) return std::nullopt;
  return value;
}

std::string in_quotes(std::string_view text) {
  std::size_t shown = std::min<std::size_t>(text.size(), 60);
  while (shown < text.size() && shown > 0 && (text[shown] & 0xc0) == 0x80) --shown;  // not within a character
  return fmt::format("'{}{}'", text.substr(0, shown), shown < text.size() ? "..." : "");
}

std::string list_some(std::span<const std::string> names) {
  const std::size_t shown = std::min<std::size_t>(names.size(), 12);
  std::string text;
  for (const std::string& name : names.first(shown)) text += (text.empty() ? "" : ", ") + in_quotes(name);
  if (shown < names.size()) text += fmt::format(" and {} more", names.size() - shown);
  return text.empty() ? "none" : text;
}

}  // namespace circlet
