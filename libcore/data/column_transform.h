// What happens to each sample of a column between its file and its port.
#pragma once

#include <optional>
#include <span>

#include "data/images/image_moves.h"
#include "data/input_scaling.h"

namespace circlet {

// Every input and every target has one, which by default changes nothing.
struct ColumnTransform {
  InputScaling scaling;
  std::optional<ImageLayout> image;  // of a picture, or of a target with values at its places: both move alike

  // In place. `number` is the sample's in its file. Safe from several threads at once, and allocates nothing.
  void apply(std::span<float> sample, Index number, const EpochAugmentation& augmentation) const {
    scaling.apply(sample);
    if (image) augment(sample, *image, augmentation, number);
  }
};

}  // namespace circlet
