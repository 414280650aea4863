// Decoded pixels, on their way from a file to a model's input.
#pragma once

#include <cstdint>
#include <span>
#include <variant>
#include <vector>

#include "data/images/image_layout.h"

namespace circlet {

// [height, width, channels], as the file stores them. The channels are grey, grey and alpha, RGB, or RGBA.
struct Picture {
  Index width = 0;
  Index height = 0;
  Index channels = 0;
  std::variant<std::vector<std::uint8_t>, std::vector<std::uint16_t>> pixels;
  // How much of each side is the picture: a last pixel may stand for a block that it fills only in part.
  float width_share = 1;
  float height_share = 1;
};

// EXIF's orientations run from 1, upright, to 8. From 5 on, the stored rows are the picture's columns.
inline bool swaps_axes(int orientation) { return orientation >= 5; }
inline bool mirrors_stored_x(int orientation) { return orientation == 2 || orientation == 3 || orientation >= 7; }
inline bool mirrors_stored_y(int orientation) {
  return orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
}

// Where the samples of the pixel begin that lies at this place once the picture is upright.
Index start_of_upright_pixel(const Picture& picture, int orientation, Index y, Index x);

// Stretches the picture to the layout's size, turns it upright and gives it the layout's channels and their order.
// The values run from 0 to 255: whole numbers for 8 bits, and with fractions for 16.
void fit_picture(Picture picture, int orientation, const ImageLayout& layout, std::span<float> out);

}  // namespace circlet
