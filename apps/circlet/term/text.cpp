#include "term/text.h"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>

namespace circlet::app {
namespace {

struct Character {
  std::size_t bytes = 1;
  int columns = -1;  // negative if it cannot be shown
};

bool can_be_shown(utf8proc_int32_t code) {
  const bool changes_direction = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  // Control codes, unassigned ones, and the separators of lines and paragraphs.
  constexpr utf8proc_category_t hidden[] = {UTF8PROC_CATEGORY_CC, UTF8PROC_CATEGORY_CN, UTF8PROC_CATEGORY_ZL,
                                            UTF8PROC_CATEGORY_ZP};
  return !changes_direction && std::ranges::count(hidden, utf8proc_category(code)) == 0;
}

// Names in a model are UTF-8, whatever the user's locale is.
Character first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return {1, lead >= ' ' && lead != 0x7f ? 1 : -1};
  utf8proc_int32_t code = 0;
  const auto bytes = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
  if (bytes < 0) return {};
  return {static_cast<std::size_t>(bytes), can_be_shown(code) ? utf8proc_charwidth(code) : -1};
}

template <class Visit>
void for_each_character(std::string_view text, Visit visit) {
  while (!text.empty()) {
    const Character character = first_character(text);
    visit(text.substr(0, character.bytes), character.columns);
    text.remove_prefix(character.bytes);
  }
}

}  // namespace

std::string printable(std::string_view text) {
  std::string out;
  for_each_character(text, [&](std::string_view bytes, int columns) {
    if (columns >= 0) {
      out += bytes;
    } else {
      for (const char byte : bytes) out += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
    }
  });
  return out;
}

int display_width(std::string_view text) {
  int width = 0;
  for_each_character(text, [&](std::string_view, int columns) { width += columns; });
  return width;
}

std::string shorten(std::string_view text, int width) {
  const int full_width = display_width(text);
  if (full_width <= width) return std::string(text);

  constexpr std::string_view gap = "...";
  const int kept = std::max(0, width - static_cast<int>(gap.size()));
  const int head_end = kept / 2;
  const int tail_start = full_width - (kept - head_end);
  std::string head, tail;
  int column = 0;
  for_each_character(text, [&](std::string_view bytes, int columns) {
    if (column + columns <= head_end) head += bytes;
    if (column >= tail_start && (columns > 0 || !tail.empty())) tail += bytes;
    column += columns;
  });
  return head.append(gap).append(tail);
}

std::vector<std::string> wrap(std::string_view text, int width) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find(' '));
    text.remove_prefix(std::min(text.size(), word.size() + 1));
    if (lines.empty() || display_width(lines.back()) + 1 + display_width(word) > width) {
      lines.emplace_back(word);
    } else {
      lines.back().append(" ").append(word);
    }
  }
  return lines;
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  std::string text;
  for (std::size_t i = 0; i < parts.size(); ++i) text.append(i == 0 ? "" : separator).append(parts[i]);
  return text;
}

std::string alternatives(std::span<const std::string> words) {
  if (words.size() < 2) return join(words, "");
  return join(words.first(words.size() - 1), ", ") + " or " + words.back();
}

}  // namespace circlet::app
