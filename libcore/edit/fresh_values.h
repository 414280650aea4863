// The first values of constants that an edit makes anew.
#pragma once

#include <random>
#include <string_view>

namespace circlet {

// From -1 up to 1. It takes the engine's own bits, since the standard's distributions differ between libraries.
inline double draw_signed_fraction(std::mt19937_64& random) {
  return static_cast<double>(random() >> 11) * 0x1p-52 - 1;
}

// With which an ADD, DIV, MUL or SUB changes nothing.
inline float neutral_operand(std::string_view type) { return type == "MUL" || type == "DIV" ? 1 : 0; }

}  // namespace circlet
