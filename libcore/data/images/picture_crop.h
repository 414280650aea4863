// A part of a picture, in place of the whole.
#pragma once

#include "base/box.h"
#include "data/images/picture.h"

namespace circlet {

struct Crop {
  Box window = whole_picture;  // of the upright picture, and black beyond it
  double least_share = 1;      // the shortest side among the picture's crops, which says how far it may be shrunk
};

// As fit_picture, for a window that has an area.
void fit_window(const Picture& picture, int orientation, const Box& window, const ImageLayout& layout,
                std::span<float> out);

// Where a box of the stored pixels lies once they are turned upright.
Box turned_upright(const Box& stored, int orientation);

}  // namespace circlet
