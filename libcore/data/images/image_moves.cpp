#include "data/images/image_moves.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <type_traits>

#include "data/files/mix.h"

namespace circlet {
namespace {

Index floats_of_pixel(const ImageLayout& layout) { return layout.channels_first ? 1 : layout.channels; }

// Loops over pixels of the usual sizes get them as constants.
template <class Visit>
void with_pixel_size(Index size, const Visit& visit) {
  if (size == 1) return visit(std::integral_constant<Index, 1>{});
  if (size == 3) return visit(std::integral_constant<Index, 3>{});
  visit(size);
}

void mirror_row(float* row, Index width, auto size) {
  for (Index x = 0; x < width / 2; ++x) {
    std::swap_ranges(row + x * size, row + (x + 1) * size, row + (width - 1 - x) * size);
  }
}

// Of a line of `count` items, each `size` floats long: the pixels of a row, or the rows of a plane.
void repeat_edge(float* line, Index count, auto size, Index distance) {
  const Index gap = std::abs(distance), first = distance > 0 ? 0 : count - gap;
  const Index edge = distance > 0 ? gap : first - 1;
  for (Index i = first; i < first + gap; ++i) std::memcpy(line + i * size, line + edge * size, size * sizeof(float));
}

}  // namespace

ImageMove draw_move(const ImageLayout& layout, const EpochAugmentation& augmentation, Index sample) {
  if (!augmentation.kinds.any()) return {};
  const std::uint64_t key = key_of_sample(augmentation.seed, augmentation.epoch, sample);
  const auto draw = [&](int number, Index choices) -> Index { return mix_bits(key + number * golden_ratio) % choices; };
  const auto draw_shift = [&](int number, Index side) {
    const Index reach = augmentation.kinds.shift ? side / 8 : 0;
    return draw(number, 2 * reach + 1) - reach;
  };
  return {augmentation.kinds.flip && draw(1, 2) == 1, draw_shift(2, layout.height), draw_shift(3, layout.width)};
}

ImageMove scaled_move(const ImageMove& move, const ImageLayout& from, const ImageLayout& to) {
  const auto scaled = [](Index distance, Index old_side, Index side) -> Index {
    return std::llround(static_cast<double>(distance * side) / static_cast<double>(old_side));
  };
  return {move.mirrored, scaled(move.down, from.height, to.height), scaled(move.right, from.width, to.width)};
}

void move_in_place(std::span<float> values, const ImageLayout& layout, const ImageMove& move) {
  if (move == ImageMove{}) return;
  const Index pixel = floats_of_pixel(layout), row = layout.width * pixel, area = layout.height * row;
  if (move.mirrored) {
    with_pixel_size(pixel, [&](auto size) {
      for (Index start = 0; start < layout.elements(); start += row) mirror_row(&values[start], layout.width, size);
    });
  }
  // One shift of the whole plane does for both axes: what wraps into the next row lands where the edge will go.
  const Index distance = move.down * row + move.right * pixel;
  for (Index start = 0; distance != 0 && start < layout.elements(); start += area) {
    float* plane = &values[start];
    std::memmove(plane + std::max<Index>(distance, 0), plane + std::max<Index>(-distance, 0),
                 (area - std::abs(distance)) * sizeof(float));
    fill_uncovered(plane, layout, move);
  }
}

void fill_uncovered(float* plane, const ImageLayout& layout, const ImageMove& move) {
  const Index pixel = floats_of_pixel(layout), row = layout.width * pixel;
  with_pixel_size(pixel, [&](auto size) {
    for (Index y = std::max<Index>(move.down, 0); y < layout.height + std::min<Index>(move.down, 0); ++y) {
      repeat_edge(plane + y * row, layout.width, size, move.right);
    }
  });
  repeat_edge(plane, layout.height, row, move.down);
}

}  // namespace circlet
