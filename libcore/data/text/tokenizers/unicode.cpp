#include "data/text/tokenizers/unicode.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/diagnostic.h"

namespace circlet::tokenizers {
namespace {

int combining_class(std::int32_t code) { return utf8proc_get_property(code)->combining_class; }

// Not left to utf8proc_map(), whose time is quadratic in a run of marks.
void sort_marks(std::vector<std::int32_t>& codes) {
  const auto is_starter = [](std::int32_t code) { return combining_class(code) == 0; };
  for (auto end = codes.begin(); end != codes.end();) {
    const auto begin = std::find_if_not(end, codes.end(), is_starter);
    end = std::find_if(begin, codes.end(), is_starter);
    if (end - begin > 1) std::ranges::stable_sort(begin, end, {}, combining_class);
  }
}

}  // namespace

Character first_character(std::string_view text) {
  std::int32_t code = 0;
  const auto size = utf8proc_iterate(reinterpret_cast<const std::uint8_t*>(text.data()), std::ssize(text), &code);
  if (size <= 0) fail(Code::BadTokenizer, "it takes only valid UTF-8");
  return {code, static_cast<std::size_t>(size)};
}

Character last_character(std::string_view text) {
  std::size_t start = text.size() - 1;
  while (start > 0 && (text[start] & 0xc0) == 0x80) --start;
  return first_character(text.substr(start));
}

void check_utf8(std::string_view text) {
  while (!text.empty()) text.remove_prefix(first_character(text).size);
}

void append_character(std::string& text, std::int32_t code) {
  std::array<std::uint8_t, 4> bytes{};
  const auto size = utf8proc_encode_char(code, bytes.data());
  text.append(reinterpret_cast<const char*>(bytes.data()), size);
}

bool is_white_space(std::int32_t code) {
  const utf8proc_category_t category = utf8proc_category(code);
  return (code >= '\t' && code <= '\r') || code == 0x85 ||
         (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP);
}

// Letters, marks, decimal digits, numerals that are letters, connectors and the two joiners.
bool is_word_character(std::int32_t code) {
  const utf8proc_category_t category = utf8proc_category(code);
  return (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NL) || category == UTF8PROC_CATEGORY_PC ||
         code == 0x200c || code == 0x200d;
}

std::string in_normal_form(std::string_view text, NormalForm form) {
  const auto options =
      static_cast<utf8proc_option_t>(UTF8PROC_STABLE | (form.composes ? UTF8PROC_COMPOSE : UTF8PROC_DECOMPOSE) |
                                     (form.is_compatible ? UTF8PROC_COMPAT : 0));
  std::vector<std::int32_t> codes;
  std::array<std::int32_t, 32> parts{};  // the longest decomposition has 18
  while (!text.empty()) {
    const Character character = first_character(text);
    const auto count = utf8proc_decompose_char(character.code, parts.data(), parts.size(), options, nullptr);
    codes.insert(codes.end(), parts.begin(), parts.begin() + count);
    text.remove_prefix(character.size);
  }
  sort_marks(codes);
  codes.resize(utf8proc_normalize_utf32(codes.data(), std::ssize(codes), options));
  std::string normal;
  for (const std::int32_t code : codes) append_character(normal, code);
  return normal;
}

}  // namespace circlet::tokenizers
