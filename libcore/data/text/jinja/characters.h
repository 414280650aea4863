// Python's view of a string, as characters, on UTF-8.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace circlet::jinja {

// Removes the first character from a text that is not empty.
std::string_view take_character(std::string_view& text);
std::string_view last_character(std::string_view text);
// Negative for bytes that are not UTF-8.
std::int32_t code_point(std::string_view character);
std::string character_of(std::int32_t code);

bool is_space(std::string_view character);
bool is_printable(std::string_view character);

enum class Ends { Left, Right, Both };
// Without white space, or without these characters.
std::string_view stripped(std::string_view text, Ends ends, const std::string* characters = nullptr);

// As string_view::find(), in linear time on any text.
std::size_t find_text(std::string_view text, std::string_view part, std::size_t from = 0);

enum class Casing { Lower, Upper, Capitalized, Title };
std::string recased(std::string_view text, Casing casing);

}  // namespace circlet::jinja
