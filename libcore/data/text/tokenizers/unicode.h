// Characters of UTF-8 text, and its normal forms.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace circlet::tokenizers {

struct Character {
  std::int32_t code;
  std::size_t size;  // in bytes
};

// Both throw where there is no valid character.
Character first_character(std::string_view text);
Character last_character(std::string_view text);

void check_utf8(std::string_view text);
void append_character(std::string& text, std::int32_t code);

bool is_white_space(std::int32_t code);
bool is_word_character(std::int32_t code);

struct NormalForm {
  bool composes;       // NFC, NFKC
  bool is_compatible;  // NFKC, NFKD
};

std::string in_normal_form(std::string_view text, NormalForm form);

}  // namespace circlet::tokenizers
