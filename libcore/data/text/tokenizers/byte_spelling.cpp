#include "data/text/tokenizers/byte_spelling.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "data/text/tokenizers/unicode.h"

namespace circlet::tokenizers {
namespace {

// Latin-1's printable characters stand for themselves, and the other bytes take the codes from 256 on.
constexpr std::array<std::int32_t, 256> byte_codes = [] {
  std::array<std::int32_t, 256> codes{};
  std::int32_t spare = 256;
  for (std::int32_t byte = 0; byte < 256; ++byte)
    codes[byte] = (byte > 32 && byte < 127) || (byte > 160 && byte != 173) ? byte : spare++;
  return codes;
}();

}  // namespace

std::string spelled_as_characters(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) append_character(text, byte_codes[static_cast<unsigned char>(byte)]);
  return text;
}

std::optional<std::string> bytes_behind_characters(std::string_view text) {
  std::string bytes;
  while (!text.empty()) {
    const Character character = first_character(text);
    const auto found = std::ranges::find(byte_codes, character.code);
    if (found == byte_codes.end()) return std::nullopt;
    bytes += static_cast<char>(found - byte_codes.begin());
    text.remove_prefix(character.size);
  }
  return bytes;
}

std::optional<char> byte_of_fallback_token(std::string_view text) {
  if (text.size() != 6 || !text.starts_with("<0x") || !text.ends_with('>')) return std::nullopt;
  unsigned char byte = 0;
  if (std::from_chars(&text[3], &text[5], byte, 16).ptr != &text[5]) return std::nullopt;
  return static_cast<char>(byte);
}

}  // namespace circlet::tokenizers
