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

}  // namespace circlet::kernels::test
