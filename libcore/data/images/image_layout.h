// Where a picture's pixels lie in a tensor.
#pragma once

#include <optional>

#include "base/shape.h"

namespace circlet {

// How one sample of a tensor holds an image: [height, width, channels], or [channels, height, width].
struct ImageLayout {
  Index height = 1;
  Index width = 1;
  Index channels = 1;
  bool channels_first = false;

  Index elements() const { return height * width * channels; }
  bool has_size_of(const ImageLayout& other) const { return height == other.height && width == other.width; }
};

// For [1,H,W,C] and [1,C,H,W] with up to 4 channels, with or without the leading 1, and for [1,H,W].
std::optional<ImageLayout> image_layout(const Shape& sample);

// For an output with values at each place of an image, such as a mask. Its channels are on the same side as the
// image's, unless only the other side leaves it the image's size, or else its proportions.
std::optional<ImageLayout> pixel_map_layout(const Shape& sample, const ImageLayout& image);

}  // namespace circlet
