#include "jobs/draw/canvas.h"

#include <stb_easy_font.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "data/images/image_file.h"

namespace circlet {
namespace {

constexpr Index least_drawn_side = 480, most_drawn_side = 2048;  // the longer one
constexpr Colour ink{0, 0, 0};

ImageLayout with_longer_side(const ImageLayout& own, Index wanted) {
  const Index side = std::max(own.width, own.height);
  const auto scaled = [&](Index length) { return std::max<Index>(1, (length * wanted + side / 2) / side); };
  return {scaled(own.height), scaled(own.width), 3};
}

ImageLayout drawn_size(const ImageLayout& own) {
  const Index side = std::max(own.width, own.height);
  return with_longer_side(own, std::min(side * ((least_drawn_side - 1) / side + 1), most_drawn_side));
}

// The rectangles that make up a text, in strokes from its upper left corner.
std::vector<Box> strokes_of(std::string& text) {
  struct Vertex {
    float x, y, z;
    std::uint32_t colour;
  };
  constexpr std::size_t most_strokes_a_letter = 32;
  std::vector<std::array<Vertex, 4>> quads(text.size() * most_strokes_a_letter);
  quads.resize(
      stb_easy_font_print(0, 0, text.data(), nullptr, quads.data(), static_cast<int>(std::span(quads).size_bytes())));
  std::vector<Box> strokes;
  strokes.reserve(quads.size());
  for (const auto& quad : quads) strokes.push_back({quad[0].x, quad[0].y, quad[2].x, quad[2].y});
  return strokes;
}

}  // namespace

Colour colour_of(Index number) {
  const double hue = static_cast<double>(number) * std::numbers::phi + 1.0 / 3;  // in turns
  Colour colour{};
  for (int channel = 0; channel < 3; ++channel) {
    const double nearness = std::cos(2 * std::numbers::pi * (hue - channel / 3.0));
    colour[channel] = static_cast<std::uint8_t>(std::clamp(165 + 180 * nearness, 70.0, 255.0));
  }
  return colour;
}

Canvas::Canvas(const std::string& path) {
  ImageFile file(path);
  const ImageLayout size = drawn_size(file.size());
  std::vector<float> decoded(size.elements());
  file.decode(size, decoded);
  width_ = size.width;
  height_ = size.height;
  stroke_ = std::max(2.0, std::round(static_cast<double>(std::max(width_, height_)) / 480));
  pixels_.resize(decoded.size());
  std::ranges::transform(decoded, pixels_.begin(), [](float value) { return static_cast<std::uint8_t>(value); });
}

Canvas::Canvas(std::span<const double> values, const ImageLayout& layout, Index side) {
  const ImageLayout size = with_longer_side(layout, side);
  width_ = size.width;
  height_ = size.height;
  pixels_.reserve(size.elements());
  for (Index y = 0; y < height_; ++y) {
    for (Index x = 0; x < width_; ++x) {
      const Index pixel =
          (2 * y + 1) * layout.height / (2 * height_) * layout.width + (2 * x + 1) * layout.width / (2 * width_);
      for (Index colour = 0; colour < 3; ++colour) {
        const Index channel = layout.channels < 3 ? 0 : colour;
        const Index at =
            layout.channels_first ? channel * layout.height * layout.width + pixel : pixel * layout.channels + channel;
        pixels_.push_back(static_cast<std::uint8_t>(std::lround(values[at])));
      }
    }
  }
}

// Far beyond the picture, the numbers no longer matter, and might not fit an integer.
Box Canvas::in_pixels(const Box& box) const {
  const auto along = [](double share, Index size) {
    return std::round(std::clamp(share, -1.0, 2.0) * static_cast<double>(size));
  };
  return {along(box.left, width_), along(box.top, height_), along(box.right, width_), along(box.bottom, height_)};
}

void Canvas::blend(Index x, Index y, Colour colour, int percent) {
  std::uint8_t* pixel = &pixels_[(y * width_ + x) * 3];
  for (int channel = 0; channel < 3; ++channel) {
    pixel[channel] = static_cast<std::uint8_t>((pixel[channel] * (100 - percent) + colour[channel] * percent) / 100);
  }
}

void Canvas::fill(const Box& area, Colour colour) {
  const Index left = std::max<Index>(std::lround(area.left), 0),
              right = std::min<Index>(std::lround(area.right), width_);
  const Index top = std::max<Index>(std::lround(area.top), 0),
              bottom = std::min<Index>(std::lround(area.bottom), height_);
  for (Index y = top; y < bottom; ++y) {
    for (Index x = left; x < right; ++x) blend(x, y, colour, 100);
  }
}

void Canvas::outline(const Box& box, Colour colour) {
  const auto [left, top, right, bottom] = in_pixels(box);
  fill({left, top, right, top + stroke_}, colour);
  fill({left, bottom - stroke_, right, bottom}, colour);
  fill({left, top, left + stroke_, bottom}, colour);
  fill({right - stroke_, top, right, bottom}, colour);
}

void Canvas::dot(double x, double y, Colour colour) {
  const Box centre = in_pixels({x, y, x, y});
  const auto disc = [&](Index radius, Colour paint) {
    for (Index row = -radius; row < radius; ++row) {
      const double down = static_cast<double>(row) + 0.5;
      const double across = std::sqrt(static_cast<double>(radius * radius) - down * down);
      fill({centre.left - across, centre.top + down - 0.5, centre.left + across, centre.top + down + 0.5}, paint);
    }
  };
  disc(std::lround(2.5 * stroke_), ink);
  disc(std::lround(2 * stroke_), colour);
}

void Canvas::overlay(std::span<const std::uint16_t> mask, Index columns) {
  const Index rows = std::ssize(mask) / columns, edge = std::lround(stroke_ / 2);
  const auto class_at = [&](Index x, Index y) {
    const Index row = (2 * std::clamp<Index>(y, 0, height_ - 1) + 1) * rows / (2 * height_);
    return mask[row * columns + (2 * std::clamp<Index>(x, 0, width_ - 1) + 1) * columns / (2 * width_)];
  };
  std::vector<Colour> colours(std::ranges::max(mask) + 1);
  for (Index index = 0; index < std::ssize(colours); ++index) colours[index] = colour_of(index);
  for (Index y = 0; y < height_; ++y) {
    for (Index x = 0; x < width_; ++x) {
      const std::uint16_t own = class_at(x, y);
      if (own == 0) continue;
      const bool is_inside = class_at(x - edge, y) == own && class_at(x + edge, y) == own &&
                             class_at(x, y - edge) == own && class_at(x, y + edge) == own;
      blend(x, y, colours[own], is_inside ? 45 : 100);
    }
  }
}

void Canvas::label(const Box& box, std::string text, Colour colour) {
  const double across = (stb_easy_font_width(text.data()) + 3) * stroke_, down = 11 * stroke_;
  const Box at = in_pixels(box);
  const double left = std::max(std::min(at.left, static_cast<double>(width_) - across), 0.0);
  const auto placed = [&](double wanted_top) {
    const double top = std::max(std::min(wanted_top, static_cast<double>(height_) - down), 0.0);
    return Box{left, top, left + across, top + down};
  };
  const auto is_clear = [&](const Box& place) {
    return std::ranges::none_of(labels_, [&](const Box& other) { return intersection(place, other).area() > 0; });
  };
  // Above the box, or else as high in it as there is room.
  Box place = placed(at.top - down);
  for (Index row = 0; !is_clear(place); ++row) {
    const double top = std::max(at.top, 0.0) + static_cast<double>(row) * down;
    if (top > at.bottom + down) return;
    place = placed(top);
  }
  labels_.push_back(place);
  fill(place, colour);
  const double x = place.left + 2 * stroke_, y = place.top + 2 * stroke_;
  for (const Box& line : strokes_of(text)) {
    fill({x + line.left * stroke_, y + line.top * stroke_, x + line.right * stroke_, y + line.bottom * stroke_}, ink);
  }
}

}  // namespace circlet
