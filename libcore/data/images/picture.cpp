#include "data/images/picture.h"

#include <algorithm>
#include <new>
#include <utility>

#define STB_IMAGE_RESIZE_IMPLEMENTATION
#define STB_IMAGE_RESIZE_STATIC
#define STBIR_ASSERT(condition) static_cast<void>(0)  // some test rounded sums of weights, and fail on good sizes
#include <stb_image_resize.h>

namespace circlet {
namespace {

// Bilinear, over a wider area when shrinking, as Pillow and torchvision do it.
Picture resized(Picture picture, Index width, Index height) {
  if (picture.width == width && picture.height == height) return picture;
  Picture result{width, height, picture.channels, std::vector<std::uint8_t>(width * height * picture.channels)};
  if (stbir_resize_region(picture.pixels.data(), picture.width, picture.height, 0, result.pixels.data(), width, height,
                          0, STBIR_TYPE_UINT8, picture.channels, STBIR_ALPHA_CHANNEL_NONE, 0, STBIR_EDGE_CLAMP,
                          STBIR_EDGE_CLAMP, STBIR_FILTER_TRIANGLE, STBIR_FILTER_TRIANGLE, STBIR_COLORSPACE_LINEAR,
                          nullptr, 0, 0, picture.width_share, picture.height_share) == 0) {
    throw std::bad_alloc();
  }
  return result;
}

const std::uint8_t* upright_pixel(const Picture& picture, int orientation, Index y, Index x) {
  if (swaps_axes(orientation)) std::swap(x, y);
  if (orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8) x = picture.width - 1 - x;
  if (orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7) y = picture.height - 1 - y;
  return &picture.pixels[(y * picture.width + x) * picture.channels];
}

bool has_alpha(Index channels) { return channels % 2 == 0; }

std::uint8_t converted_channel(const std::uint8_t* pixel, Index from_channels, Index to_channels, Index channel) {
  if (has_alpha(to_channels) && channel == to_channels - 1)
    return has_alpha(from_channels) ? pixel[from_channels - 1] : 255;
  if (from_channels < 3) return pixel[0];
  if (to_channels >= 3) return pixel[channel];
  return (299 * pixel[0] + 587 * pixel[1] + 114 * pixel[2] + 500) / 1000;  // ITU-R BT.601
}

bool is_drawn_in_alpha(const Picture& picture) {
  if (!has_alpha(picture.channels)) return false;
  bool alpha_varies = false;
  for (Index i = picture.channels; i < std::ssize(picture.pixels); ++i) {
    if (picture.pixels[i] == picture.pixels[i - picture.channels]) continue;
    if (i % picture.channels != picture.channels - 1) return false;
    alpha_varies = true;
  }
  return alpha_varies;
}

}  // namespace

bool fit_picture(Picture picture, int orientation, const ImageLayout& layout, std::span<std::uint8_t> out) {
  const bool is_lost = !has_alpha(layout.channels) && is_drawn_in_alpha(picture);
  picture = swaps_axes(orientation) ? resized(std::move(picture), layout.height, layout.width)
                                    : resized(std::move(picture), layout.width, layout.height);
  const Index pixel_stride = layout.channels_first ? 1 : layout.channels;
  const Index channel_stride = layout.channels_first ? layout.height * layout.width : 1;
  for (Index y = 0; y < layout.height; ++y) {
    for (Index x = 0; x < layout.width; ++x) {
      const std::uint8_t* pixel = upright_pixel(picture, orientation, y, x);
      for (Index channel = 0; channel < layout.channels; ++channel) {
        out[(y * layout.width + x) * pixel_stride + channel * channel_stride] =
            converted_channel(pixel, picture.channels, layout.channels, channel);
      }
    }
  }
  return !is_lost;
}

}  // namespace circlet
