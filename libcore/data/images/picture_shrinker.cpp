#include "data/images/picture_shrinker.h"

#include <algorithm>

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
  for (Index x = first_x; x < width; x += step) {
    std::uint32_t* box = row + box_of_column_[x] * channels;
    for (Index channel = 0; channel < channels; ++channel) box[channel] += *pixels++;
  }
}

template void PictureShrinker::add_row(Index, const std::uint8_t*, Index, Index);
template void PictureShrinker::add_row(Index, const std::uint16_t*, Index, Index);

template <class Sample>
std::vector<Sample> PictureShrinker::means() const {
  const std::vector<std::uint32_t> widths = box_lengths(std::ssize(box_of_column_), shrunk_.width);
  std::vector<Sample> pixels(sums_.size());
  Index i = 0;
  for (const std::uint32_t height : box_lengths(full_height_, shrunk_.height)) {
    for (const std::uint32_t width : widths) {
      const std::uint32_t area = height * width;
      for (const Index end = i + shrunk_.channels; i < end; ++i) pixels[i] = (sums_[i] + area / 2) / area;
    }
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
