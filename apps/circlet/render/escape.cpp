#include "render/escape.h"

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>

#include "term/text.h"

namespace circlet::app {
namespace {

struct Escape {
  char special;
  std::string_view spelling;
};

std::string escaped(std::string_view text, std::initializer_list<Escape> escapes) {
  std::string out;
  for (const char c : text) {
    const Escape* escape = std::ranges::find(escapes, c, &Escape::special);
    out += escape == escapes.end() ? std::string_view(&c, 1) : escape->spelling;
  }
  return out;
}

}  // namespace

std::string xml_text(std::string_view text) {
  return escaped(printable(text), {{'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'"', "&quot;"}, {'\'', "&#39;"}});
}

// Graphviz also expands entities in a label.
std::string dot_text(std::string_view text) {
  return escaped(printable(text), {{'\\', R"(\\)"}, {'"', R"(\")"}, {'&', "&amp;"}});
}

std::string script_text(const Json& json) { return escaped(json.text(), {{'<', "\\u003c"}}); }

std::string csv_text(std::string_view text) {
  const std::string field = escaped(printable(text), {{'"', R"("")"}});
  const std::size_t start = field.find_first_not_of(' ');
  const bool is_formula = start != std::string::npos && field.find_first_of("=+-@") == start;
  return fmt::format(R"("{}{}")", is_formula ? "'" : "", field);
}

// By hand: no library that circlet links offers it, and OpenSSL or GLib would have to load for these few lines.
std::string base64_text(std::string_view bytes) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string out;
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    const std::string_view group = bytes.substr(at, 3);
    unsigned bits = 0;
    for (std::size_t i = 0; i < 3; ++i)
      bits = bits << 8 | (i < group.size() ? static_cast<unsigned char>(group[i]) : 0U);
    for (std::size_t i = 0; i < 4; ++i) out += i <= group.size() ? digits[bits >> (18 - 6 * i) & 63] : '=';
  }
  return out;
}

std::string shell_word(const std::string& word) {
  constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-=/.:";
  if (!word.empty() && word.find_first_not_of(plain) == std::string::npos) return word;
  return fmt::format("'{}'", escaped(word, {{'\'', R"('\'')"}}));
}

std::string uri_text(std::string_view path) {
  constexpr std::string_view unreserved = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~/";
  std::string out;
  for (const char c : path) {
    const bool stays = unreserved.find(c) != std::string_view::npos;
    out += stays ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return out;
}

}  // namespace circlet::app
