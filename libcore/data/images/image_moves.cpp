#include "data/images/image_moves.h"

#include <algorithm>
#include <cstdlib>

#include "data/files/mix.h"

namespace circlet {
namespace {

// Both take a line of `count` items, each `size` floats long: the pixels of a row, or the rows of a plane.
void mirror_items(float* line, Index count, Index size) {
  for (Index i = 0; i < count / 2; ++i) {
    std::swap_ranges(line + i * size, line + (i + 1) * size, line + (count - 1 - i) * size);
  }
}

void shift_items(float* line, Index count, Index size, Index distance) {
  if (distance == 0) return;
  const Index gap = std::abs(distance), kept = count - gap;
  if (distance > 0) {
    std::copy_backward(line, line + kept * size, line + count * size);
  } else {
    std::copy(line + gap * size, line + count * size, line);
  }
  const Index edge = distance > 0 ? gap : kept - 1, first = distance > 0 ? 0 : kept;
  for (Index i = first; i < first + gap; ++i) std::copy_n(line + edge * size, size, line + i * size);
}

}  // namespace

void augment(std::span<float> values, const ImageLayout& layout, const EpochAugmentation& augmentation, Index sample) {
  if (!augmentation.kinds.any()) return;
  const std::uint64_t key =
      mix_bits(mix_bits(mix_bits(augmentation.seed - golden_ratio) + augmentation.epoch) + sample);
  const auto draw = [&](int number, Index choices) -> Index { return mix_bits(key + number * golden_ratio) % choices; };
  const auto draw_shift = [&](int number, Index side) {
    const Index reach = augmentation.kinds.shift ? side / 8 : 0;
    return draw(number, 2 * reach + 1) - reach;
  };
  const bool mirrored = augmentation.kinds.flip && draw(1, 2) == 1;
  const Index down = draw_shift(2, layout.height), right = draw_shift(3, layout.width);

  const Index pixel = layout.channels_first ? 1 : layout.channels, row = layout.width * pixel;
  for (Index start = 0; start < layout.elements(); start += row) {
    if (mirrored) mirror_items(&values[start], layout.width, pixel);
    shift_items(&values[start], layout.width, pixel, right);
  }
  for (Index start = 0; start < layout.elements(); start += layout.height * row) {
    shift_items(&values[start], layout.height, row, down);
  }
}

}  // namespace circlet
