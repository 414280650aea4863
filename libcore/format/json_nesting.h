// A guard ahead of parsing the JSON header of a binary file.
#pragma once

#include <string_view>

namespace circlet {

// Each level of nesting costs the parser a hundred times its byte.
inline bool is_shallow(std::string_view json) {
  constexpr int most_levels = 16;
  int levels = 0;
  bool is_in_string = false;
  for (std::size_t at = 0; at < json.size() && levels <= most_levels; ++at) {
    const char letter = json[at];
    if (letter == '"') is_in_string = !is_in_string;
    if (letter == '\\') ++at;
    if (!is_in_string && (letter == '[' || letter == '{')) ++levels;
    if (!is_in_string && (letter == ']' || letter == '}')) --levels;
  }
  return levels <= most_levels;
}

}  // namespace circlet
