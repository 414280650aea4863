#include "data/images/resize.h"

#include <algorithm>
#include <cmath>

namespace circlet {
namespace {

// The run of source pixels that one resized pixel averages, along one axis.
struct Footprint {
  Index first = 0;
  std::vector<float> weights;
};

// A triangle around each resized pixel's centre. Beyond the edges, the edge pixels repeat.
std::vector<Footprint> footprints(Index from, double share, Index to) {
  const double step = from * share / to;
  const double radius = std::max(step, 1.0);
  std::vector<Footprint> all(to);
  for (Index i = 0; i < to; ++i) {
    const double centre = (i + 0.5) * step - 0.5;
    const auto low = static_cast<Index>(std::ceil(centre - radius));
    const auto high = static_cast<Index>(std::floor(centre + radius));
    const auto inside = [&](Index position) { return std::clamp<Index>(position, 0, from - 1); };
    Footprint& footprint = all[i];
    footprint.first = inside(low);
    footprint.weights.resize(inside(high) - footprint.first + 1);
    double total = 0;
    for (Index position = low; position <= high; ++position) {
      const double weight = 1 - std::abs(position - centre) / radius;
      footprint.weights[inside(position) - footprint.first] += weight;
      total += weight;
    }
    for (float& weight : footprint.weights) weight /= total;
  }
  return all;
}

void blend_rows(const Picture& picture, const Footprint& rows, std::span<float> blend) {
  std::ranges::fill(blend, 0.0F);
  const std::uint8_t* row = &picture.pixels[rows.first * blend.size()];
  for (const float weight : rows.weights) {
    for (std::size_t i = 0; i < blend.size(); ++i) blend[i] += weight * row[i];
    row += blend.size();
  }
}

std::uint8_t blend_columns(const float* channel, Index stride, const Footprint& columns) {
  float sum = 0.5F;  // rounds to the nearest
  for (Index i = 0; i < std::ssize(columns.weights); ++i) {
    sum += columns.weights[i] * channel[(columns.first + i) * stride];
  }
  return static_cast<std::uint8_t>(std::min(sum, 255.0F));
}

}  // namespace

Picture resized(Picture picture, Index width, Index height) {
  if (picture.width == width && picture.height == height) return picture;
  const Index channels = picture.channels;
  Picture result{width, height, channels, std::vector<std::uint8_t>(width * height * channels)};
  const std::vector<Footprint> all_columns = footprints(picture.width, picture.width_share, width);
  std::vector<float> blend(picture.width * channels);
  std::uint8_t* out = result.pixels.data();
  for (const Footprint& rows : footprints(picture.height, picture.height_share, height)) {
    blend_rows(picture, rows, blend);
    for (const Footprint& columns : all_columns) {
      for (Index channel = 0; channel < channels; ++channel) *out++ = blend_columns(&blend[channel], channels, columns);
    }
  }
  return result;
}

}  // namespace circlet
