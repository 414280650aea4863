#include "data/sound/fixed_point_fft.h"

#include <array>
#include <cmath>
#include <numbers>

namespace circlet {
namespace {

constexpr int fft_points = fixed_fft_size / 2;  // complex ones, each a pair of values
constexpr std::int32_t q15_quarter = 8191, q15_half = 16383;

constexpr std::int32_t round_q15(std::int32_t value) { return (value + 16384) >> 15; }

FixedComplex q15_scaled(FixedComplex a, std::int32_t by) { return {round_q15(a.re * by), round_q15(a.im * by)}; }

// No point is larger than 2^15.5, so 32 bits hold the exact product.
FixedComplex q15_product(FixedComplex a, FixedComplex b) {
  return {round_q15(a.re * b.re - a.im * b.im), round_q15(a.re * b.im + a.im * b.re)};
}

struct FixedFftTables {
  std::array<FixedComplex, fixed_fft_size> twiddles;  // at -2 pi k / 512
  std::array<int, fft_points> sources{};              // an index with its four digits of base 4 reversed

  FixedFftTables() {
    const auto q15 = [](double value) { return static_cast<std::int32_t>(std::floor(32767 * value + 0.5)); };
    for (int k = 0; k < fixed_fft_size; ++k) {
      const double angle = -2 * std::numbers::pi * k / fixed_fft_size;
      twiddles[k] = {q15(std::cos(angle)), q15(std::sin(angle))};
    }
    for (int k = 0; k < fft_points; ++k) sources[k] = (k & 3) << 6 | (k & 12) << 2 | (k & 48) >> 2 | k >> 6;
  }
};

// Joins each four neighbouring transforms of `quarter` points into one.
void join_quarters(FixedComplex* points, int quarter, const FixedComplex* twiddles) {
  const int step = fixed_fft_size / (4 * quarter);
  for (FixedComplex* group = points; group != points + fft_points; group += 4 * quarter) {
    for (int k = 0; k < quarter; ++k) {
      FixedComplex* at = group + k;
      const FixedComplex a = q15_scaled(at[0], q15_quarter);
      const FixedComplex b = q15_product(q15_scaled(at[quarter], q15_quarter), twiddles[k * step]);
      const FixedComplex c = q15_product(q15_scaled(at[2 * quarter], q15_quarter), twiddles[2 * k * step]);
      const FixedComplex d = q15_product(q15_scaled(at[3 * quarter], q15_quarter), twiddles[3 * k * step]);
      at[0] = {a.re + b.re + c.re + d.re, a.im + b.im + c.im + d.im};
      at[quarter] = {a.re + b.im - c.re - d.im, a.im - b.re - c.im + d.re};
      at[2 * quarter] = {a.re - b.re + c.re - d.re, a.im - b.im + c.im - d.im};
      at[3 * quarter] = {a.re - b.im - c.re + d.im, a.im + b.re - c.im - d.re};
    }
  }
}

}  // namespace

void fixed_point_fft(std::span<const std::int32_t, fixed_fft_size> values,
                     std::span<FixedComplex, fixed_fft_size / 2> bins) {
  static const FixedFftTables tables;
  const FixedComplex* twiddles = tables.twiddles.data();
  FixedComplex points[fft_points];
  for (int k = 0; k < fft_points; ++k) {
    const std::int32_t* pair = values.data() + 2 * tables.sources[k];
    points[k] = {pair[0], pair[1]};
  }
  for (int quarter = 1; quarter < fft_points; quarter *= 4) join_quarters(points, quarter, twiddles);

  // Parts the transforms of the even and the odd values, and joins them into that of all.
  for (int k = 1; k <= fft_points / 2; ++k) {
    const FixedComplex mirrored = points[fft_points - k];
    const FixedComplex p = q15_scaled(points[k], q15_half), q = q15_scaled({mirrored.re, -mirrored.im}, q15_half);
    const FixedComplex t = q15_product({p.re - q.re, p.im - q.im}, twiddles[k + fft_points / 2]);
    bins[k] = {(p.re + q.re + t.re) >> 1, (p.im + q.im + t.im) >> 1};
    bins[fft_points - k] = {(p.re + q.re - t.re) >> 1, (t.im - p.im - q.im) >> 1};
  }
}

}  // namespace circlet
