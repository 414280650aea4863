#include <algorithm>
#include <cmath>
#include <complex>
#include <vector>

#include "support/operator_case.h"

namespace circlet::test {
namespace {

// x + iy, so that a product turns it.
using Landmark = std::complex<double>;

Options region_options(const Shape& subset = {0, 2, 3, 5}) {
  return {"map",
          {{"output_height", Index{3}},
           {"output_width", Index{4}},
           {"left_rotation_idx", Index{1}},
           {"right_rotation_idx", Index{4}},
           {"subset_idxs", subset},
           {"target_rotation_radians", 0.5},
           {"scale_x", 1.5},
           {"scale_y", 2.0}}};
}

NdArray frame_around(const NdArrays& in, const Options& options) {
  const auto landmark = [&](Index i) { return Landmark(in[0][{0, i, 0}], in[0][{0, i, 1}]); };
  const Landmark turn = std::polar(1.0, std::arg(landmark(4) - landmark(1)) - 0.5);
  std::vector<double> xs, ys;
  for (const Index i : options.integers("subset_idxs")) {
    xs.push_back((landmark(i) / turn).real());
    ys.push_back((landmark(i) / turn).imag());
  }
  const auto [left, right] = std::ranges::minmax(xs);
  const auto [top, bottom] = std::ranges::minmax(ys);
  const Landmark across = turn * (1.5 * (right - left) / 4), down = turn * Landmark(0, 2 * (bottom - top) / 3);
  const Landmark corner = turn * Landmark(left + right, top + bottom) / 2.0 - across * 2.0 - down * 1.5;
  return {{1, 4, 4},
          {across.real(), down.real(), 0, corner.real(), across.imag(), down.imag(), 0, corner.imag(), 0, 0, 1, 0, 0, 0,
           0, 1}};
}

double framed_coordinate(const NdArray& frame, Index axis, double x, double y) {
  return frame[{0, axis, 0}] * x + frame[{0, axis, 1}] * y + frame[{0, axis, 3}];
}

NdArray sampled_frame(const NdArrays& in) {
  const Shape& shape = in[0].shape;
  return tabulate({1, 3, 4, shape[3]}, [&](const Shape& at) {
    const auto position = [&](Index axis) { return framed_coordinate(in[1], axis, at[2] + 0.5, at[1] + 0.5) - 0.5; };
    const double x = position(0), y = position(1);
    double total = 0;
    if (x < 0 || y < 0 || x > shape[2] - 1 || y > shape[1] - 1) return total;
    for_each_index({shape[1], shape[2]}, [&](const Shape& pixel) {
      total += in[0][{0, pixel[0], pixel[1], at[3]}] * std::max(0.0, 1 - std::abs(y - pixel[0])) *
               std::max(0.0, 1 - std::abs(x - pixel[1]));
    });
    return total;
  });
}

NdArray unframed(const NdArrays& in) {
  return tabulate(in[0].shape, [&](const Shape& at) {
    return at[2] == 2 ? in[0][at] : framed_coordinate(in[1], at[2], in[0][{0, at[1], 0}], in[0][{0, at[1], 1}]);
  });
}

const Cases mediapipe_region_cases("MediaPipe's regions", [] {
  return CaseList{
      {"Landmarks2TransformMatrix", region_options(), {reals({1, 6, 3})}, frame_around},
      {"Landmarks2TransformMatrix", region_options({0, 6}), {reals({1, 6, 3})}, Code::ShapeMismatch},
      {"Landmarks2TransformMatrix", region_options({}), {reals({1, 6, 3})}, Code::BadOption},
      {"TransformTensorBilinear", region_options(), {reals({1, 4, 5, 2}), reals({1, 4, 4}, -0.3, 1.2)}, sampled_frame},
      {"TransformLandmarks", {}, {reals({1, 5, 2}), reals({1, 4, 4})}, unframed},
      {"TransformLandmarks", {}, {reals({1, 5, 3}), reals({1, 4, 4})}, unframed},
      {"TransformLandmarks", {}, {reals({1, 5, 4}), reals({1, 4, 4})}, Code::ShapeMismatch},
  };
});

}  // namespace
}  // namespace circlet::test
