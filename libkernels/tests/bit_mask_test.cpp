#include "kernels/bit_mask.h"

#include "kernel_test.h"

namespace circlet::kernels::test {

TEST_CASE("a bit mask gates a gradient as its clamp would") {
  std::mt19937 random(1);
  on_every_target([&] {
    for (const Index count : {1, 7, 32, 33, 100}) {
      std::vector<float> y = random_floats(random, count, -3, 9);
      for (float& value : y) value = std::clamp(value, 0.0F, 6.0F);
      std::vector<float> gradient = random_floats(random, count);
      std::vector<float> expected = gradient;
      for (Index i = 0; i < count; ++i) expected[i] *= y[i] > 0 && y[i] < 6 ? 1 : 0;
      std::vector<std::uint32_t> mask((count + mask_word_bits - 1) / mask_word_bits);
      pack_mask({0, 6}, count, y.data(), mask.data());
      apply_mask(count, mask.data(), gradient.data(), gradient.data());
      require_close(gradient, expected, 0);
    }
  });
}

}  // namespace circlet::kernels::test
