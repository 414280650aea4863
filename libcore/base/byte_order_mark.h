// The mark that some programs put at the start of a text file.
#pragma once

#include <string_view>

namespace circlet {

inline constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";  // UTF-8's

inline std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
}

inline bool is_marked_as_utf16(std::string_view text) {
  return text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff");
}

}  // namespace circlet
