#include "data/images/picture_shrinker.h"

#include <algorithm>
#include <map>

#include "base/in_blocks.h"

namespace circlet {
namespace {

Index shrunk_side(Index side, Index least_side, bool is_deep) {
  const Index longest_box_side = is_deep ? 256 : 4096;  // the sum of a box fits 32 bits
  const Index box_side = std::clamp<Index>(side / least_side, 1, longest_box_side);
  return (side + box_side - 1) / box_side;
}

// The box that holds the pixel's centre.
Index box_of(Index pixel, Index side, Index boxes) { return (2 * pixel + 1) * boxes / (2 * side); }

std::vector<std::uint32_t> box_lengths(Index side, Index boxes) {
  std::vector<std::uint32_t> lengths(boxes);
  for (Index i = 0; i < side; ++i) ++lengths[box_of(i, side, boxes)];
  return lengths;
}

template <class Sample>
void add_samples(const Sample* __restrict samples, Index count, std::uint32_t* __restrict sums) {
  in_blocks(count, [=](Index i) { sums[i] += samples[i]; });
}

// Rounds halves up. A mean is a half exactly or at least 2^-25 from one, so the nudge outweighs the reciprocal's error,
// and the result is that of dividing whole numbers.
template <class Sample>
void divide_sums(const std::uint32_t* __restrict sums, const double* __restrict reciprocals, Index count,
                 Sample* __restrict means) {
  constexpr double nudged_half = 0.5 + 0x1p-28;
  in_blocks(count, [=](Index i) { means[i] = static_cast<std::int32_t>(sums[i] * reciprocals[i] + nudged_half); });
}

}  // namespace

PictureShrinker::PictureShrinker(Index width, Index height, Index channels, Index least_side, bool is_deep)
    : is_deep_(is_deep),
      full_height_(height),
      shrunk_{shrunk_side(width, least_side, is_deep), shrunk_side(height, least_side, is_deep), channels},
      box_of_column_(width),
      sums_(shrunk_.width * shrunk_.height * channels) {
  for (Index x = 0; x < width; ++x) box_of_column_[x] = box_of(x, width, shrunk_.width);
}

template <class Sample>
void PictureShrinker::add_row(Index y, const Sample* pixels, Index first_x, Index step) {
  const Index channels = shrunk_.channels, width = std::ssize(box_of_column_);
  std::uint32_t* row = &sums_[box_of(y, full_height_, shrunk_.height) * shrunk_.width * channels];
  if (step == 1 && first_x == 0 && width == shrunk_.width) return add_samples(pixels, width * channels, row);
  const std::int32_t* boxes = box_of_column_.data();
  if (channels == 3) {
    for (Index x = first_x; x < width; x += step, pixels += 3) {
      std::uint32_t* box = row + Index{boxes[x]} * 3;
      const std::uint32_t red = pixels[0], green = pixels[1], blue = pixels[2];
      box[0] += red;
      box[1] += green;
      box[2] += blue;
    }
    return;
  }
  for (Index x = first_x; x < width; x += step) {
    std::uint32_t* box = row + boxes[x] * channels;
    for (Index channel = 0; channel < channels; ++channel) box[channel] += *pixels++;
  }
}

template void PictureShrinker::add_row(Index, const std::uint8_t*, Index, Index);
template void PictureShrinker::add_row(Index, const std::uint16_t*, Index, Index);

template <class Sample>
std::vector<Sample> PictureShrinker::means() const {
  const std::vector<std::uint32_t> widths = box_lengths(std::ssize(box_of_column_), shrunk_.width);
  std::vector<Sample> pixels(sums_.size());
  const Index row = shrunk_.width * shrunk_.channels;
  std::map<std::uint32_t, std::vector<double>> reciprocals;  // of the areas along a row; boxes have few heights
  for (Index start = 0; const std::uint32_t height : box_lengths(full_height_, shrunk_.height)) {
    std::vector<double>& of_row = reciprocals[height];
    for (Index x = std::ssize(of_row) / shrunk_.channels; x < shrunk_.width; ++x) {
      of_row.insert(of_row.end(), shrunk_.channels, 1.0 / (height * widths[x]));
    }
    divide_sums(&sums_[start], of_row.data(), row, &pixels[start]);
    start += row;
  }
  return pixels;
}

Picture PictureShrinker::finish() {
  if (is_deep_) {
    shrunk_.pixels = means<std::uint16_t>();
  } else {
    shrunk_.pixels = means<std::uint8_t>();
  }
  return std::move(shrunk_);
}

}  // namespace circlet
