// A loop that GCC vectorizes at -O2, where it takes only those of a known length.
#pragma once

#include <cstddef>

namespace circlet {

inline constexpr std::ptrdiff_t vector_block = 16;

// Calls visit(i) for each i below `count`, in order.
template <class Visit>
[[gnu::always_inline]] inline void in_blocks(std::ptrdiff_t count, Visit visit) {
  const std::ptrdiff_t rest = count % vector_block, whole = count - rest;
  for (std::ptrdiff_t done = 0; done < whole; done += vector_block) {
    for (std::ptrdiff_t i = 0; i < vector_block; ++i) visit(done + i);
  }
  for (std::ptrdiff_t i = 0; i < rest; ++i) visit(whole + i);
}

}  // namespace circlet
