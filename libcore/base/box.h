// A rectangle in a picture.
#pragma once

#include <algorithm>

namespace circlet {

// In shares of the picture's width and height, unless its user says pixels.
struct Box {
  double left = 0, top = 0, right = 0, bottom = 0;

  double width() const { return right - left; }
  double height() const { return bottom - top; }
  double area() const { return std::max(width(), 0.0) * std::max(height(), 0.0); }
};

inline constexpr Box whole_picture{0, 0, 1, 1};

// Without area if they are apart.
inline Box intersection(const Box& a, const Box& b) {
  return {std::max(a.left, b.left), std::max(a.top, b.top), std::min(a.right, b.right), std::min(a.bottom, b.bottom)};
}

// The intersection over the union; 0 if both are empty.
inline double overlap(const Box& a, const Box& b) {
  const double both = intersection(a, b).area(), either = a.area() + b.area() - both;
  return either > 0 ? both / either : 0;
}

}  // namespace circlet
