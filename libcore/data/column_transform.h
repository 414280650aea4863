// What happens to each sample of a column between its file and its port.
#pragma once

#include <optional>
#include <span>

#include "data/column.h"
#include "data/images/image_moves.h"
#include "data/input_scaling.h"

namespace circlet {

// Every input and every target has one, which by default changes nothing. `number` is a sample's in its file. Safe
// from several threads at once, and allocates nothing.
struct ColumnTransform {
  InputScaling scaling;
  std::optional<ImageLayout> image;    // of a picture, or of a target with values at its places: both move alike
  std::optional<ImageLayout> picture;  // that such a target follows, which may have another size

  // In place.
  void apply(std::span<float> sample, Index number, const EpochAugmentation& augmentation) const;
  // Gives what reading and then apply() would. Bytes take one pass.
  void read(const Column& column, Index number, const EpochAugmentation& augmentation, std::span<float> out) const;
};

}  // namespace circlet
