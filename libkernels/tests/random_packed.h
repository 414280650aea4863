// A packed matrix of a random type and grouping, with the floats that it stands for.
#pragma once

#include <cmath>
#include <cstring>

#include "kernel_test.h"
#include "kernels/packed.h"

namespace circlet::kernels::test {

inline float half_by_definition(unsigned half) {
  const int exponent = half >> 10 & 31, fraction = half & 1023;
  const float special = fraction == 0 ? INFINITY : NAN;
  const float finite = std::ldexp(static_cast<float>(fraction + (exponent > 0 ? 1024 : 0)), std::max(exponent, 1) - 25);
  return (half >> 15 != 0 ? -1.0F : 1.0F) * (exponent == 31 ? special : finite);
}

struct RandomPacked {
  PackedMatrix matrix;
  std::vector<std::byte> bytes;
  std::vector<float> scales, zero_points, reals;

  RandomPacked(std::mt19937& random, Index rows, Index columns)
      : matrix{static_cast<Packing>(random_between(random, 0, 6)), rows, columns},
        bytes((rows * columns * bits_of(matrix.type) + 7) / 8),
        reals(random_floats(random, rows * columns)) {
    matrix.data = bytes.data();
    if (bits_of(matrix.type) <= 8) choose_scales(random);
    for (Index i = 0; i < rows * columns; ++i) {
      if (matrix.type == Packing::Float32) {
        std::memcpy(&bytes[4 * i], &reals[i], 4);
      } else if (matrix.type == Packing::Float16) {
        const auto half = static_cast<std::uint16_t>(random() & 0xBBFF);  // below 1
        std::memcpy(&bytes[2 * i], &half, 2);
        reals[i] = half_by_definition(half);
      } else {
        choose_code(random, i);
      }
    }
  }
  RandomPacked(const RandomPacked&) = delete;

 private:
  void choose_scales(std::mt19937& random) {
    const Index whole = std::max<Index>(matrix.columns, 1);
    const Index blocks[]{whole, whole, 1, 32, 16, 8, 7};
    matrix.block = blocks[random_between(random, 0, 6)];
    const Index per_row = (whole + matrix.block - 1) / matrix.block;
    matrix.scale_stride = random_between(random, 0, 1) * per_row;
    scales = random_floats(random, matrix.scale_stride > 0 ? matrix.rows * per_row : per_row, 0.001F, 0.01F);
    matrix.scales = scales.data();
    zero_points.resize(scales.size());
    if (random_between(random, 0, 1) == 0) return;
    for (float& zero_point : zero_points) zero_point = static_cast<float>(random_between(random, -8, 130));
    matrix.zero_points = zero_points.data();
  }

  void choose_code(std::mt19937& random, Index i) {
    const int bits = bits_of(matrix.type);
    const Index values = Index{1} << bits, least = is_unsigned(matrix.type) ? 0 : -values / 2;
    const Index code = random_between(random, least, least + values - 1);
    bytes[i * bits / 8] |= static_cast<std::byte>((code & (values - 1)) << i * bits % 8);
    const Index group = i / matrix.columns * matrix.scale_stride + i % matrix.columns / matrix.block;
    reals[i] = (static_cast<float>(code) - zero_points[group]) * scales[group];
  }
};

}  // namespace circlet::kernels::test
