// Applies the changes of augmentation.h to one sample.
#pragma once

#include <span>

#include "data/files/augmentation.h"
#include "data/images/image_layout.h"

namespace circlet {

// A mirror, and then a shift in pixels. The edge's pixels fill what the shift uncovers.
struct ImageMove {
  bool mirrored = false;
  Index down = 0;
  Index right = 0;

  bool operator==(const ImageMove&) const = default;
};

// It depends on the seed, the epoch, the sample and the image's size alone, so an image and its mask stay aligned.
ImageMove draw_move(const ImageLayout& layout, const EpochAugmentation& augmentation, Index sample);

// The same move for a map of another size, to the nearest of its places.
ImageMove scaled_move(const ImageMove& move, const ImageLayout& from, const ImageLayout& to);

void move_in_place(std::span<float> values, const ImageLayout& layout, const ImageMove& move);

// The last part of a move, for one channel's plane or for a whole image whose channels come last.
void fill_uncovered(float* plane, const ImageLayout& layout, const ImageMove& move);

}  // namespace circlet
