// The two ways in which vocabularies spell bytes as text.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace circlet::tokenizers {

// ByteLevel's: a printable character for each byte.
std::string spelled_as_characters(std::string_view bytes);
// Nothing if one of the characters stands for no byte.
std::optional<std::string> bytes_behind_characters(std::string_view text);

// Of a token such as <0x0A>.
std::optional<char> byte_of_fallback_token(std::string_view text);

}  // namespace circlet::tokenizers
