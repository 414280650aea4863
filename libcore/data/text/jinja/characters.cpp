#include "data/text/jinja/characters.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "data/text/jinja/fault.h"

namespace circlet::jinja {
namespace {

bool continues_character(char byte) { return (byte & 0xc0) == 0x80; }

// Python maps these to several characters, or by their neighbours, and utf8proc does not.
bool has_special_casing(std::int32_t code, bool to_upper) {
  if (!to_upper) return code == 0x130 || code == 0x3a3;
  const bool lacks_capital = utf8proc_islower(code) && utf8proc_toupper(code) == code;
  return code == 0xdf || (code >= 0x1f80 && code <= 0x1fff) || lacks_capital;
}

}  // namespace

std::string_view take_character(std::string_view& text) {
  std::size_t size = 1;
  while (size < text.size() && continues_character(text[size])) ++size;
  const std::string_view character = text.substr(0, size);
  text.remove_prefix(size);
  return character;
}

std::string_view last_character(std::string_view text) {
  std::size_t start = text.size() - 1;
  while (start > 0 && continues_character(text[start])) --start;
  return text.substr(start);
}

std::int32_t code_point(std::string_view character) {
  std::int32_t code = -1;
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(character.data());
  return utf8proc_iterate(bytes, std::ssize(character), &code) == std::ssize(character) ? code : -1;
}

std::string character_of(std::int32_t code) {
  if (!utf8proc_codepoint_valid(code)) refuse("U+{:04X} is no character", static_cast<std::uint32_t>(code));
  std::uint8_t bytes[4];
  return {bytes, bytes + utf8proc_encode_char(code, bytes)};
}

bool is_space(std::string_view character) {
  const std::int32_t code = code_point(character);
  if (code < 0xa0) return (code >= 9 && code <= 13) || (code >= 28 && code <= 32) || code == 0x85;
  const auto category = utf8proc_category(code);
  return category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP;
}

bool is_printable(std::string_view character) {
  const auto category = utf8proc_category(code_point(character));
  return character == " " || (category != UTF8PROC_CATEGORY_CN && category < UTF8PROC_CATEGORY_ZS);
}

std::string_view stripped(std::string_view text, Ends ends, const std::string* characters) {
  std::set<std::string_view> listed;
  if (characters) {
    for (std::string_view rest = *characters; !rest.empty();) listed.insert(take_character(rest));
  }
  const auto goes = [&](std::string_view one) { return characters ? listed.contains(one) : is_space(one); };
  if (ends != Ends::Right) {
    for (std::string_view rest = text; !rest.empty() && goes(take_character(rest));) text = rest;
  }
  if (ends != Ends::Left) {
    while (!text.empty() && goes(last_character(text))) text.remove_suffix(last_character(text).size());
  }
  return text;
}

std::size_t find_text(std::string_view text, std::string_view part, std::size_t from) {
  if (from + part.size() > text.size()) return std::string_view::npos;
  if (part.empty()) return from;
  const void* found = memmem(text.data() + from, text.size() - from, part.data(), part.size());
  return found ? static_cast<std::size_t>(static_cast<const char*>(found) - text.data()) : std::string_view::npos;
}

std::string recased(std::string_view text, Casing casing) {
  std::string result;
  bool starts_word = true;
  while (!text.empty()) {
    const std::string_view character = take_character(text);
    const std::int32_t code = code_point(character);
    const bool to_upper = casing == Casing::Upper || (casing != Casing::Lower && starts_word);
    if (has_special_casing(code, to_upper)) refuse("changing the case of '{}' is not supported", character);
    const auto capital = casing == Casing::Upper ? utf8proc_toupper : utf8proc_totitle;
    result += character_of(to_upper ? capital(code) : utf8proc_tolower(code));
    starts_word = casing == Casing::Title && !utf8proc_islower(code) && !utf8proc_isupper(code);
  }
  return result;
}

}  // namespace circlet::jinja
