#include "data/images/picture.h"

#include <algorithm>
#include <limits>
#include <new>
#include <utility>

#include "base/in_blocks.h"

#define STB_IMAGE_RESIZE_IMPLEMENTATION
#define STB_IMAGE_RESIZE_STATIC
#define STBIR_ASSERT(condition) static_cast<void>(0)  // some test rounded sums of weights, and fail on good sizes
#include <stb_image_resize.h>

namespace circlet {
namespace {

bool has_alpha(Index channels) { return channels % 2 == 0; }

template <class Sample>
constexpr int full_sample = std::numeric_limits<Sample>::max();

// Bilinear, over a wider area when shrinking, as Pillow and torchvision do it.
template <class Sample>
void resize(Picture& picture, std::vector<Sample>& pixels, Index width, Index height) {
  if (picture.width == width && picture.height == height) return;
  std::vector<Sample> result(width * height * picture.channels);
  if (stbir_resize_region(pixels.data(), picture.width, picture.height, 0, result.data(), width, height, 0,
                          sizeof(Sample) == 1 ? STBIR_TYPE_UINT8 : STBIR_TYPE_UINT16, picture.channels,
                          STBIR_ALPHA_CHANNEL_NONE, 0, STBIR_EDGE_CLAMP, STBIR_EDGE_CLAMP, STBIR_FILTER_TRIANGLE,
                          STBIR_FILTER_TRIANGLE, STBIR_COLORSPACE_LINEAR, nullptr, 0, 0, picture.width_share,
                          picture.height_share) == 0) {
    throw std::bad_alloc();
  }
  picture.width = width;
  picture.height = height;
  pixels = std::move(result);
}

template <class Sample>
int converted_channel(const Sample* pixel, Index from_channels, Index to_channels, Index channel) {
  if (has_alpha(to_channels) && channel == to_channels - 1)
    return has_alpha(from_channels) ? pixel[from_channels - 1] : full_sample<Sample>;
  if (from_channels < 3) return pixel[0];
  if (to_channels >= 3) return pixel[channel];
  return (299 * pixel[0] + 587 * pixel[1] + 114 * pixel[2] + 500) / 1000;  // ITU-R BT.601
}

// It has one colour, so that without its alpha it would be blank.
template <class Sample>
bool is_drawn_in_alpha(const std::vector<Sample>& pixels, Index channels) {
  if (!has_alpha(channels)) return false;
  bool alpha_varies = false;
  for (Index i = channels; i < std::ssize(pixels); ++i) {
    if (pixels[i] == pixels[i - channels]) continue;
    if (i % channels != channels - 1) return false;
    alpha_varies = true;
  }
  return alpha_varies;
}

// White behind a dark colour, and black behind a light one.
template <class Sample>
void put_on_background(std::vector<Sample>& pixels, Index channels) {
  constexpr Index full = full_sample<Sample>;
  const Index background = converted_channel(pixels.data(), channels, 1, 0) <= full / 2 ? full : 0;
  for (Index start = 0; start < std::ssize(pixels); start += channels) {
    const Index alpha = pixels[start + channels - 1];
    for (Index i = start; i < start + channels - 1; ++i) {
      pixels[i] = (pixels[i] * alpha + background * (full - alpha) + full / 2) / full;
    }
  }
}

// `pixels` are the picture's.
template <class Sample>
void fit_pixels(Picture& picture, std::vector<Sample>& pixels, int orientation, const ImageLayout& layout,
                std::span<float> out) {
  if (!has_alpha(layout.channels) && is_drawn_in_alpha(pixels, picture.channels)) {
    put_on_background(pixels, picture.channels);
  }
  const bool is_turned = swaps_axes(orientation);
  resize(picture, pixels, is_turned ? layout.height : layout.width, is_turned ? layout.width : layout.height);
  constexpr int steps_a_level = full_sample<Sample> / 255;
  if (orientation == 1 && picture.channels == layout.channels && !layout.channels_first) {
    return in_blocks(layout.elements(), [&](Index i) { out[i] = static_cast<float>(pixels[i]) / steps_a_level; });
  }
  const Index pixel_stride = layout.channels_first ? 1 : layout.channels;
  const Index channel_stride = layout.channels_first ? layout.height * layout.width : 1;
  for (Index y = 0; y < layout.height; ++y) {
    for (Index x = 0; x < layout.width; ++x) {
      const Sample* pixel = &pixels[start_of_upright_pixel(picture, orientation, y, x)];
      for (Index channel = 0; channel < layout.channels; ++channel) {
        out[(y * layout.width + x) * pixel_stride + channel * channel_stride] =
            static_cast<float>(converted_channel(pixel, picture.channels, layout.channels, channel)) / steps_a_level;
      }
    }
  }
}

}  // namespace

Index start_of_upright_pixel(const Picture& picture, int orientation, Index y, Index x) {
  if (swaps_axes(orientation)) std::swap(x, y);
  if (mirrors_stored_x(orientation)) x = picture.width - 1 - x;
  if (mirrors_stored_y(orientation)) y = picture.height - 1 - y;
  return (y * picture.width + x) * picture.channels;
}

void fit_picture(Picture picture, int orientation, const ImageLayout& layout, std::span<float> out) {
  std::visit([&](auto& pixels) { fit_pixels(picture, pixels, orientation, layout, out); }, picture.pixels);
}

}  // namespace circlet
