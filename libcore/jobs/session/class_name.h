// What reports and drawings call a class.
#pragma once

#include <span>
#include <string>

#include "base/shape.h"

namespace circlet {

inline std::string name_or_number(std::span<const std::string> names, Index index) {
  return index < std::ssize(names) ? names[index] : std::to_string(index);
}

}  // namespace circlet
