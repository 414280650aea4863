// Normalization and its gradients against their definitions in double precision.
#include "kernels/normalization.h"

#include <numeric>

#include "kernel_test.h"

namespace circlet::kernels::test {
namespace {

std::vector<double> normalized(const Normalization& norm, std::vector<double> x) {
  const auto width = static_cast<double>(norm.width);
  for (auto row = x.begin(); row != x.end(); row += norm.width) {
    const double center = norm.centers ? std::accumulate(row, row + norm.width, 0.0) / width : 0;
    std::for_each(row, row + norm.width, [&](double& value) { value -= center; });
    const double deviation = std::sqrt(std::inner_product(row, row + norm.width, row, 0.0) / width + norm.epsilon);
    std::for_each(row, row + norm.width, [&](double& value) { value *= norm.gain / deviation; });
  }
  return x;
}

TEST_CASE("normalization and its gradients follow their definitions", "[normalization]") {
  std::mt19937 random(1);
  constexpr Index rows = 9;
  for (const Normalization& norm :
       {Normalization{3, true, 0.1F, 1}, Normalization{32, false, 0.01F, 2}, Normalization{21, true, 0.001F, 0.5F}}) {
    const Index width = norm.width, count = rows * width;
    const auto x = random_floats(random, count, 1, 5), dy = random_floats(random, count);
    const auto scale = random_floats(random, width), offset = random_floats(random, width);
    const auto addend = random_floats(random, count), gate = random_floats(random, count);
    const std::vector<double> normal = normalized(norm, {x.begin(), x.end()});
    std::vector<double> y(count), dx(count), sums(width, 1);
    for (Index i = 0; i < count; ++i) {
      y[i] = std::min(1.0, normal[i] * scale[i % width] + offset[i % width]);
      sums[i % width] += normal[i] * dy[i];
      const auto loss_at = [&](double step) {
        const Index first = i - i % width;
        std::vector<double> row(x.begin() + first, x.begin() + first + width);
        row[i - first] += step;
        row = normalized(norm, row);
        double loss = 0;
        for (Index column = 0; column < width; ++column) loss += row[column] * scale[column] * dy[first + column];
        return loss;
      };
      dx[i] = gate[i] > 0 ? (loss_at(1e-6) - loss_at(-1e-6)) / 2e-6 + addend[i] : 0;
    }
    on_every_target([&] {
      std::vector<float> found = x;
      normalize(norm, rows, found.data(), scale.data(), found.data(), {.bias = offset.data(), .clamp = {.high = 1}});
      require_close(found, y);
      std::vector<Moments> moments(rows);
      row_moments(norm, rows, x.data(), moments.data());
      found = dy;
      normalize_gradient(norm, rows, found.data(), x.data(), moments.data(), scale.data(), found.data(),
                         {.addend = addend.data(), .gate = gate.data(), .open = {.low = 0}});
      require_close(found, dx);
      found.assign(width, 1);
      for (const Range columns : {Range{0, 2}, Range{2, width}}) {
        add_scale_gradient(norm, rows, columns, dy.data(), x.data(), moments.data(), found.data());
      }
      require_close(found, sums);
    });
  }
}

TEST_CASE("a NaN fills its normalized row, and a large mean costs no precision", "[normalization]") {
  on_every_target([&] {
    std::vector<float> x{1, NAN, 4095, 4097};
    normalize({.width = 2}, 2, x.data(), nullptr, x.data(), {});
    require_close(x, std::vector<float>{NAN, NAN, -1, 1});
  });
}

}  // namespace
}  // namespace circlet::kernels::test
