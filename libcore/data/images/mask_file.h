// A PNG file whose pixels are class numbers.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "data/images/picture.h"

namespace circlet {

// White, which is also what 65535 becomes in a mask of 16 bits.
inline constexpr int white_in_mask = 255;

class MaskFile {
 public:
  // Decodes it. Errors give the cause without the path.
  explicit MaskFile(const std::string& path);

  // Upright.
  const ImageLayout& size() const { return size_; }
  // Those that occur, rising.
  std::vector<int> numbers() const;
  // For each place of the layout, row by row, the number under its centre.
  std::vector<std::uint16_t> resized(const ImageLayout& layout) const;

 private:
  const std::vector<std::uint16_t>& pixels() const { return std::get<std::vector<std::uint16_t>>(picture_.pixels); }

  Picture picture_;  // of one channel
  ImageLayout size_;
  int orientation_ = 1;
};

}  // namespace circlet
