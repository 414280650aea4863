#include "kernels/rounding.h"

#include <cmath>

#include "kernel_test.h"

namespace circlet::kernels::test {

TEST_CASE("values round to their steps, and their extremes are those before saturating") {
  std::mt19937 random(1);
  on_every_target([&] {
    for (const Index count : {1, 7, 32, 33, 100}) {
      for (const Clamp activation : {Clamp{}, Clamp{0, 6}, Clamp{.low = 0}}) {
        std::vector<float> values = random_floats(random, count, -9, 9);
        std::vector<float> expected = values;
        for (float& value : expected) value = std::clamp(value, activation.low, activation.high);
        const auto [low, high] = std::ranges::minmax(expected);
        for (float& value : expected) value = std::clamp(std::nearbyint(value * 4), -10.0F, 30.0F) / 4;
        CHECK(extremes_of(count, values.data()).high == std::ranges::max(values));
        const Extremes seen = round_to_steps({0.25, -10, 30}, activation, count, values.data(), values.data());
        CHECK(seen.low == low);
        CHECK(seen.high == high);
        require_close(values, expected, 0);
      }
    }
    float not_a_number = NAN;
    CHECK(round_to_steps({1, -1, 1}, {}, 1, &not_a_number, &not_a_number).empty());
    CHECK(std::isnan(not_a_number));
  });
}

TEST_CASE("saturation stops gradients, and sums up how they press on each end") {
  std::mt19937 random(2);
  on_every_target([&] {
    for (const Index count : {1, 7, 33, 40'000}) {
      for (const Saturation saturation :
           {Saturation{{}, {-1, 2}}, Saturation{{}, {-1, 2}, true}, Saturation{{.low = 0}, {0, 2}, true}}) {
        std::vector<float> y = random_floats(random, count, -2, 3), gradient = random_floats(random, count, -1, 1);
        std::vector<float> expected(count);
        Pressure wanted;
        for (Index i = 0; i < count; ++i) {
          y[i] = std::clamp(y[i], saturation.ends.low, saturation.ends.high);
          const double power = gradient[i] * gradient[i];
          wanted.power += power;
          if (y[i] <= saturation.open.low) continue;
          const bool is_low = y[i] == saturation.ends.low, is_high = y[i] == saturation.ends.high;
          if (is_low) wanted += {.low = {gradient[i], power}};
          if (is_high) wanted += {.high = {-gradient[i], power}};
          const bool leads_back = is_low ? gradient[i] < 0 : gradient[i] > 0;
          if (!(is_low || is_high) || (saturation.passes_inward && leads_back)) expected[i] = gradient[i];
        }
        const Pressure found = gate_saturated(saturation, count, y.data(), gradient.data(), gradient.data());
        require_close(gradient, expected, 0);
        CHECK(found.low.outward == Approx(wanted.low.outward).margin(1e-3));
        CHECK(found.high.outward == Approx(wanted.high.outward).margin(1e-3));
        CHECK(found.low.power == Approx(wanted.low.power).epsilon(1e-4));
        CHECK(found.high.power == Approx(wanted.high.power).epsilon(1e-4));
        CHECK(found.power == Approx(wanted.power).epsilon(1e-4));
      }
    }
  });
}

}  // namespace circlet::kernels::test
