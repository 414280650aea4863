// A text as the number that it spells.
#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace circlet {

// Nothing unless std::from_chars() takes all of the text, and the number fits.
template <class Number>
std::optional<Number> spelled_number(std::string_view text) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

}  // namespace circlet
