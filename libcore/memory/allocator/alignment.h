// Rounding a size up to an alignment.
#pragma once

#include <cstdint>

namespace circlet {

inline std::int64_t aligned_size(std::int64_t bytes, std::int64_t alignment) {
  return (bytes + alignment - 1) / alignment * alignment;
}

}  // namespace circlet
