// A picture to draw on.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/box.h"
#include "base/shape.h"
#include "data/images/image_layout.h"

namespace circlet {

using Colour = std::array<std::uint8_t, 3>;

// Light enough for black text, and far from those of the numbers next to it.
Colour colour_of(Index number);

// Places are shares of the picture, and may lie beyond it. Lines and letters grow with the picture.
class Canvas {
 public:
  // The picture upright. A small one is enlarged by a whole factor, to have room for text, and a large one is shrunk.
  explicit Canvas(const std::string& path);
  // Values from 0 to 255, in colour if there are three channels or more. The longer side becomes `side`.
  Canvas(std::span<const double> values, const ImageLayout& layout, Index side);

  Index width() const { return width_; }
  Index height() const { return height_; }
  // [height, width, RGB]
  std::span<const std::uint8_t> pixels() const { return pixels_; }

  void outline(const Box& box, Colour colour);
  void dot(double x, double y, Colour colour);
  // Tints each class but 0, and traces its edge. The mask has rows of `columns`, and is stretched over the picture.
  void overlay(std::span<const std::uint16_t> mask, Index columns);
  // At the box, and if possible clear of earlier labels. The text is printable ASCII.
  void label(const Box& box, std::string text, Colour colour);

 private:
  Box in_pixels(const Box& box) const;
  void fill(const Box& area, Colour colour);  // in pixels
  void blend(Index x, Index y, Colour colour, int percent);

  Index width_ = 0, height_ = 0;
  double stroke_ = 2;  // whole pixels
  std::vector<std::uint8_t> pixels_;
  std::vector<Box> labels_;  // in pixels
};

}  // namespace circlet
