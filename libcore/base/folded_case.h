// For comparing names whatever their case.
#pragma once

#include <string>
#include <string_view>

namespace circlet {

// With A to Z in lower case, in any locale.
inline std::string folded_case(std::string_view text) {
  std::string folded(text);
  for (char& c : folded) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return folded;
}

}  // namespace circlet
