#include "data/images/picture_crop.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace circlet {
namespace {

// Of the stored axes.
Box mirrored_as(Box box, int orientation) {
  if (mirrors_stored_x(orientation)) box = {1 - box.right, box.top, 1 - box.left, box.bottom};
  if (mirrors_stored_y(orientation)) box = {box.left, 1 - box.bottom, box.right, 1 - box.top};
  return box;
}

Box transposed_as(const Box& box, int orientation) {
  return swaps_axes(orientation) ? Box{box.top, box.left, box.bottom, box.right} : box;
}

// The pixels of a line that make one of the result. Those beyond the line are left out, and so count as black.
struct Taps {
  Index first = 0;
  std::vector<float> weights;
};

// The triangle filter of fit_picture. `from` and `to` are in pixels.
std::vector<Taps> taps_along(Index pixels, double from, double to, Index count) {
  const double step = (to - from) / static_cast<double>(count), reach = std::max(step, 1.0);
  std::vector<Taps> all(count);
  for (Index i = 0; i < count; ++i) {
    const double centre = from + (static_cast<double>(i) + 0.5) * step - 0.5;
    const auto low = static_cast<Index>(std::ceil(centre - reach)),
               high = static_cast<Index>(std::floor(centre + reach));
    const auto weight = [&](Index at) { return 1 - std::abs(static_cast<double>(at) - centre) / reach; };
    double sum = 0;
    for (Index at = low; at <= high; ++at) sum += weight(at);
    all[i].first = std::clamp<Index>(low, 0, pixels);
    for (Index at = all[i].first; at <= std::min(high, pixels - 1); ++at) {
      all[i].weights.push_back(static_cast<float>(weight(at) / sum));
    }
  }
  return all;
}

template <class Sample>
std::vector<Sample> window_pixels(const Picture& picture, const std::vector<Sample>& pixels,
                                  std::span<const Taps> across, std::span<const Taps> down) {
  const Index channels = picture.channels, left = across.front().first;
  const Index right = std::min(across.back().first + std::ssize(across.back().weights), picture.width);
  std::vector<float> line((right - left) * channels);
  std::vector<Sample> result;
  result.reserve(down.size() * across.size() * channels);
  for (const Taps& rows : down) {
    std::ranges::fill(line, 0);
    for (Index y = rows.first; const float weight : rows.weights) {
      const Sample* row = pixels.data() + (y++ * picture.width + left) * channels;
      for (std::size_t i = 0; i < line.size(); ++i) line[i] += weight * row[i];
    }
    for (const Taps& columns : across) {
      for (Index channel = 0; channel < channels; ++channel) {
        float sum = 0.5F;
        for (Index x = columns.first - left; const float weight : columns.weights) {
          sum += weight * line[x++ * channels + channel];
        }
        result.push_back(static_cast<Sample>(std::min<float>(sum, std::numeric_limits<Sample>::max())));
      }
    }
  }
  return result;
}

}  // namespace

void fit_window(const Picture& picture, int orientation, const Box& window, const ImageLayout& layout,
                std::span<float> out) {
  const Box stored = mirrored_as(transposed_as(window, orientation), orientation);
  Picture part{layout.width, layout.height, picture.channels};
  if (swaps_axes(orientation)) std::swap(part.width, part.height);
  const double width = static_cast<double>(picture.width) * picture.width_share;
  const double height = static_cast<double>(picture.height) * picture.height_share;
  const auto across = taps_along(picture.width, stored.left * width, stored.right * width, part.width);
  const auto down = taps_along(picture.height, stored.top * height, stored.bottom * height, part.height);
  std::visit([&](const auto& pixels) { part.pixels = window_pixels(picture, pixels, across, down); }, picture.pixels);
  fit_picture(std::move(part), orientation, layout, out);
}

Box turned_upright(const Box& stored, int orientation) {
  return transposed_as(mirrored_as(stored, orientation), orientation);
}

}  // namespace circlet
