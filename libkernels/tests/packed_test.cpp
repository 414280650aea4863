// Packed matrices decode to exactly the floats that they stand for.
#include <numeric>
#include <span>

#include "kernels/gemm.h"
#include "random_packed.h"

namespace circlet::kernels::test {

TEST_CASE("any rectangle of a packed matrix decodes exactly") {
  std::mt19937 random(5);
  for (int trial = 0; trial < 300; ++trial) {
    const Index height = random_between(random, 1, 9), width = random_between(random, 1, 100);
    const RandomPacked packed(random, height, width);
    const Range rows{random_between(random, 0, height - 1), height};
    const Index first = random_between(random, 0, width);
    const Range columns{first, random_between(random, first, width)};
    std::vector<float> expected(rows.size() * width, 7);
    for (Index row = 0; row < rows.size(); ++row) {
      std::copy_n(packed.reals.begin() + (rows.begin + row) * width + first, columns.size(), &expected[row * width]);
    }
    on_every_target([&] {
      std::vector<float> decoded(expected.size(), 7);
      unpack(packed.matrix, rows, columns, decoded.data(), width);
      require_close(decoded, expected, 0);
    });
  }
}

TEST_CASE("a packed product with the identity is exactly the transposed matrix") {
  prepare_blas(1);
  std::mt19937 random(6);
  for (int trial = 0; trial < 80; ++trial) {
    const Index n = random_between(random, 1, 80), k = random_between(random, 1, 20) * (trial % 2 == 0 ? 8 : 7);
    const RandomPacked packed(random, n, k);
    std::vector<float> identity(k * k), expected(k * n);
    for (Index p = 0; p < k; ++p) identity[p * k + p] = 1;
    for (Index i = 0; i < k * n; ++i) expected[i] = packed.reals[i % n * k + i / n];
    const Gemm shape{k, n, k, false, true, k, k, n};
    on_every_target([&] {
      std::vector<float> product(k * n), scratch(packed_gemm_scratch(shape));
      packed_gemm(shape, identity.data(), packed.matrix, product.data(), {}, scratch.data());
      require_close(product, expected, 0);
    });
  }
}

TEST_CASE("rows of zeros in a packed product get the epilogue, and the others their sums") {
  prepare_blas(1);
  std::mt19937 random(8);
  for (int trial = 0; trial < 40; ++trial) {
    const Index m = random_between(random, 12, 70), n = random_between(random, 1, 140),
                k = random_between(random, 1, 40);
    const bool transposes = trial % 2 == 0;
    const RandomPacked packed(random, transposes ? n : k, transposes ? k : n);
    // Each row of a picks one row of b, or none.
    std::vector<float> a(m * k, -0.0F);
    const std::vector<float> addend = random_floats(random, m * n);
    std::vector<float> expected = addend;
    for (Index row = trial % 3 * 7; row < m; row += random_between(random, 1, 25)) {
      const Index p = random_between(random, 0, k - 1);
      a[row * k + p] = 1;
      for (Index j = 0; j < n; ++j) expected[row * n + j] += packed.reals[transposes ? j * k + p : p * n + j];
    }
    const Gemm shape{m, n, k, false, transposes, k, packed.matrix.columns, n};
    on_every_target([&] {
      std::vector<float> product(m * n, NAN), scratch(packed_gemm_scratch(shape));
      for (const int part : {0, 1}) {
        packed_gemm(shape, a.data(), packed.matrix, product.data(), {.addend = addend.data()}, scratch.data(),
                    {part, 2});
      }
      require_close(product, expected, 0);
    });
  }
}

TEST_CASE("every packed float16 decodes exactly") {
  constexpr Index count = 1 << 16;
  std::vector<std::uint16_t> halves(count);
  std::iota(halves.begin(), halves.end(), 0);
  std::vector<float> expected(count), decoded(count);
  std::ranges::transform(halves, expected.begin(), half_by_definition);
  on_every_target([&] {
    unpack({Packing::Float16, 1, count, 0, count, std::as_bytes(std::span(halves)).data()}, {0, 1}, {0, count},
           decoded.data(), count);
    require_close(decoded, expected, 0);
  });
}

TEST_CASE("packed steps decode to the rounded values") {
  std::mt19937 random(7);
  for (int trial = 0; trial < 100; ++trial) {
    const Index count = random_between(random, 1, 300);
    const auto least = static_cast<float>(random_between(random, -300, 40));
    const Steps steps{random_floats(random, 1, 0.001F, 0.01F)[0], least, least + 255};
    const std::vector<float> x = random_floats(random, count, -3, 3);
    const float zero_point = -least;
    on_every_target([&] {
      std::vector<float> rounded(count), decoded(count);
      round_to_steps(steps, {}, count, x.data(), rounded.data());
      for (const std::vector<float>& values : {x, rounded}) {
        std::vector<std::uint8_t> codes(count);
        REQUIRE(pack_steps(steps, count, values.data(), codes.data()));
        unpack({Packing::UInt8, 1, count, 0, count, std::as_bytes(std::span(codes)).data(), &steps.step, &zero_point},
               {0, 1}, {0, count}, decoded.data(), count);
        require_close(decoded, rounded, 0);
      }
      rounded[trial % count] = NAN;
      REQUIRE_FALSE(pack_steps(steps, count, rounded.data(), std::vector<std::uint8_t>(count).data()));
    });
  }
}

}  // namespace circlet::kernels::test
