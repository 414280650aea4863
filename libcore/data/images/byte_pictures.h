// From stored bytes to an input's values in one pass.
#pragma once

#include <array>
#include <span>

#include "data/files/array.h"
#include "data/images/image_moves.h"

namespace circlet {

// What each byte of a channel becomes, from -128 to 255, so that it serves INT8 and UINT8.
struct ByteValues {
  static constexpr int least = -128, count = 384;
  std::array<float, count> values;
};

// Reads the INT8 or UINT8 picture at the array's element `first`, looks up each byte, and puts it where `move` takes
// it. There is one table, or one for each of up to 4 channels. Allocates nothing.
void read_byte_picture(const Array& array, Index first, const ImageLayout& layout, std::span<const ByteValues> tables,
                       const ImageMove& move, std::span<float> out);

}  // namespace circlet
