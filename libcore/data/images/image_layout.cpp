#include "data/images/image_layout.h"

#include <utility>

namespace circlet {

std::optional<ImageLayout> image_layout(const Shape& sample) {
  constexpr Index most_channels = 4;
  if ((sample.size() != 3 && (sample.size() != 4 || sample[0] != 1)) || element_count(sample) == 0) return std::nullopt;
  const auto axes = std::span(sample).last(3);
  if (sample.size() == 3 && axes[0] == 1) return ImageLayout{axes[1], axes[2]};
  if (axes[2] <= most_channels) return ImageLayout{axes[0], axes[1], axes[2]};
  if (axes[0] <= most_channels) return ImageLayout{axes[1], axes[2], axes[0], true};
  return std::nullopt;
}

std::optional<ImageLayout> pixel_map_layout(const Shape& sample, const ImageLayout& image) {
  if (sample.size() == 4 && sample[0] == 1) {
    const ImageLayout last{sample[1], sample[2], sample[3]}, first{sample[2], sample[3], sample[1], true};
    const ImageLayout &usual = image.channels_first ? first : last, &other = image.channels_first ? last : first;
    const auto likeness = [&](const ImageLayout& layout) {
      return std::pair(layout.has_size_of(image), layout.height * image.width == layout.width * image.height);
    };
    const ImageLayout& map = likeness(other) > likeness(usual) ? other : usual;
    return map.height > 1 && map.width > 1 ? std::optional(map) : std::nullopt;
  }
  if (sample == Shape{1, image.height, image.width}) return ImageLayout{image.height, image.width};
  if (sample.size() == 3 && sample[0] == 1 && sample[1] == image.height * image.width) {
    return ImageLayout{image.height, image.width, sample[2]};
  }
  return std::nullopt;
}

}  // namespace circlet
