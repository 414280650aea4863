// Bytes as the text that they hold.
#pragma once

#include <string_view>

#include "base/bytes.h"

namespace circlet {

// It lasts as long as their storage does.
inline std::string_view as_characters(const Bytes& bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace circlet
