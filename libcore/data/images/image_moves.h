// Applies the changes of augmentation.h to one sample.
#pragma once

#include <span>

#include "data/files/augmentation.h"
#include "data/images/image_layout.h"

namespace circlet {

// Mirrors and shifts `values` in place; the edge's pixels fill what a shift uncovers. The move depends on the seed,
// the epoch, the sample and the image's size alone, so an image and its mask stay aligned.
void augment(std::span<float> values, const ImageLayout& layout, const EpochAugmentation& augmentation, Index sample);

}  // namespace circlet
