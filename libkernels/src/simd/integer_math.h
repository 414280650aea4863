// Arithmetic on int64 that is defined for all operands: overflow wraps, and dividing by 0 gives 0.
#pragma once

#include <cstdint>

namespace circlet::kernels::wrapping {

using std::int64_t;
using std::uint64_t;

inline int64_t add(int64_t a, int64_t b) { return static_cast<uint64_t>(a) + static_cast<uint64_t>(b); }
inline int64_t subtract(int64_t a, int64_t b) { return static_cast<uint64_t>(a) - static_cast<uint64_t>(b); }
inline int64_t multiply(int64_t a, int64_t b) { return static_cast<uint64_t>(a) * static_cast<uint64_t>(b); }

inline int64_t divide(int64_t a, int64_t b) { return b == 0 || b == -1 ? multiply(a, b) : a / b; }
inline int64_t remainder(int64_t a, int64_t b) { return b == 0 || b == -1 ? 0 : a % b; }

inline bool truncates_upward(int64_t a, int64_t b) { return remainder(a, b) != 0 && (a < 0) != (b < 0); }
inline int64_t floor_divide(int64_t a, int64_t b) { return divide(a, b) - (truncates_upward(a, b) ? 1 : 0); }
inline int64_t floor_modulo(int64_t a, int64_t b) { return remainder(a, b) + (truncates_upward(a, b) ? b : 0); }

// A negative power truncates, as division does.
inline int64_t power(int64_t base, int64_t exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  int64_t result = 1;
  for (uint64_t bits = exponent; bits != 0; bits /= 2) {
    if (bits % 2 == 1) result = multiply(result, base);
    base = multiply(base, base);
  }
  return result;
}

}  // namespace circlet::kernels::wrapping
