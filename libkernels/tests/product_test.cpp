// Matrix products and convolutions against plain loops. Buffers have their exact sizes, for the sanitizers.
#include <array>

#include "kernel_test.h"
#include "kernels/conv.h"
#include "kernels/conv_work.h"
#include "kernels/gemm.h"
#include "random_packed.h"

namespace circlet::kernels::test {
namespace {

constexpr float unwritten = std::numeric_limits<float>::quiet_NaN();
constexpr double tolerance = 1e-4;

bool coin(std::mt19937& random) { return random_between(random, 0, 1) == 1; }

// An output of rows `stride` apart, with a random epilogue.
struct Output {
  Index columns, stride;
  std::vector<float> values, bias, addend, gate;
  Epilogue epilogue;

  Output(std::mt19937& random, Index rows, Index width, Index row_stride)
      : columns(width), stride(row_stride), values(rows == 0 ? 0 : (rows - 1) * stride + columns, unwritten) {
    bias = random_floats(random, columns);
    addend = random_floats(random, values.size());
    gate = random_floats(random, values.size());
    if (coin(random)) epilogue.bias = bias.data();
    if (coin(random)) epilogue.addend = addend.data();
    if (epilogue.addend && coin(random)) {
      values = addend;
      epilogue.addend = values.data();
    }
    if (coin(random)) epilogue.clamp = {-1, 2};
    if (coin(random)) epilogue.gate = gate.data();
    epilogue.open = {-0.5, 0.75};
  }

  // What the output should become. The gaps between its rows keep their values.
  std::vector<double> expected(std::vector<double> sums) const {
    for (std::size_t i = 0; i < sums.size(); ++i) {
      if (i % stride >= columns) {
        sums[i] = values[i];
        continue;
      }
      const double sum = sums[i] + (epilogue.bias ? bias[i % stride] : 0) + (epilogue.addend ? addend[i] : 0);
      const bool shut = epilogue.gate && (gate[i] <= epilogue.open.low || gate[i] >= epilogue.open.high);
      sums[i] = shut ? 0 : std::clamp<double>(sum, epilogue.clamp.low, epilogue.clamp.high);
    }
    return sums;
  }
};

// Runs kernel(scratch, part) on every target, in a random number of parts and a random order.
template <class Kernel>
void check(std::mt19937& random, std::vector<float>& output, const std::vector<double>& expected, Index scratch_size,
           Kernel kernel) {
  const std::vector<float> before = output;
  const int count = coin(random) ? 1 : random_between(random, 2, 5);
  const int first = random_between(random, 0, count - 1);
  on_every_target([&] {
    std::copy(before.begin(), before.end(), output.begin());
    for (int i = 0; i < count; ++i) {
      std::vector<float> scratch(scratch_size, unwritten);
      kernel(scratch.data(), Part{(first + i) % count, count});
    }
    require_close(output, expected, tolerance);
  });
}

void check_gemm(std::mt19937& random, Index m, Index n, Index k) {
  Gemm shape{.m = m, .n = n, .k = k, .transpose_a = coin(random), .transpose_b = coin(random)};
  shape.scratch_goal = 1 << 17;
  CAPTURE(m, n, k, shape.transpose_a, shape.transpose_b);
  const auto matrix = [&](Index rows, Index columns, Index& stride) {
    stride = columns + (coin(random) ? 0 : 3);
    return random_floats(random, rows == 0 ? 0 : (rows - 1) * stride + columns);
  };
  const auto a = shape.transpose_a ? matrix(k, m, shape.lda) : matrix(m, k, shape.lda);
  const auto b = shape.transpose_b ? matrix(n, k, shape.ldb) : matrix(k, n, shape.ldb);
  shape.ldc = n + random_between(random, 0, 2);
  Output c(random, m, n, shape.ldc);
  std::vector<double> sums(c.values.size());
  for (Index i = 0; i < m; ++i) {
    for (Index p = 0; p < k; ++p) {
      const double left = a[shape.transpose_a ? p * shape.lda + i : i * shape.lda + p];
      for (Index j = 0; j < n; ++j) {
        sums[i * shape.ldc + j] += left * b[shape.transpose_b ? j * shape.ldb + p : p * shape.ldb + j];
      }
    }
  }
  check(random, c.values, c.expected(sums), gemm_scratch(shape), [&](float* scratch, Part part) {
    gemm(shape, a.data(), b.data(), c.values.data(), c.epilogue, scratch, part);
  });
}

void check_packed_gemm(std::mt19937& random, Index m, Index n, Index k) {
  Gemm shape{.m = m, .n = n, .k = k, .transpose_b = coin(random), .lda = k, .ldc = n + random_between(random, 0, 2)};
  const RandomPacked b(random, shape.transpose_b ? n : k, shape.transpose_b ? k : n);
  shape.ldb = b.matrix.columns;
  CAPTURE(m, n, k, shape.transpose_b, b.matrix.type, b.matrix.block, b.matrix.scale_stride);
  const auto a = random_floats(random, m * k);
  Output c(random, m, n, shape.ldc);
  std::vector<double> sums(c.values.size());
  for (Index i = 0; i < m; ++i) {
    for (Index p = 0; p < k; ++p) {
      const double left = a[i * k + p];
      for (Index j = 0; j < n; ++j)
        sums[i * shape.ldc + j] += left * b.reals[shape.transpose_b ? j * k + p : p * n + j];
    }
  }
  check(random, c.values, c.expected(sums), packed_gemm_scratch(shape), [&](float* scratch, Part part) {
    packed_gemm(shape, a.data(), b.matrix, c.values.data(), c.epilogue, scratch, part);
  });
}

// Calls body(index in x, in the filter, in the swapped filter, in y) for every product of a convolution.
template <class Body>
void for_each_product(const Conv& conv, Index images, Body body) {
  const Window& w = conv.window;
  const Index group_in = conv.in_channels / conv.groups, group_out = conv.out_channels / conv.groups;
  for (Index pixel = 0; pixel < images * w.out_h * w.out_w; ++pixel) {
    for (Index tap = 0; tap < w.kernel_h * w.kernel_w; ++tap) {
      const Index y = pixel / w.out_w % w.out_h * w.stride_h - w.pad_top + tap / w.kernel_w * w.dilation_h;
      const Index x = pixel % w.out_w * w.stride_w - w.pad_left + tap % w.kernel_w * w.dilation_w;
      if (y < 0 || y >= w.in_h || x < 0 || x >= w.in_w) continue;
      const Index source = (pixel / (w.out_h * w.out_w) * w.in_h + y) * w.in_w + x;
      for (Index out = 0; out < conv.out_channels; ++out) {
        const Index first = source * conv.in_channels + out / group_out * group_in;
        for (Index in = 0; in < group_in; ++in) {
          body(first + in, (tap * group_in + in) * conv.out_channels + out,
               (tap * conv.out_channels + out) * group_in + in, pixel * conv.out_channels + out);
        }
      }
    }
  }
}

void check_conv(std::mt19937& random, const Conv& conv, Index images) {
  const Window& w = conv.window;
  CAPTURE(images, conv.in_channels, conv.out_channels, conv.groups, w.in_h, w.in_w, w.kernel_h, w.kernel_w);
  Output y(random, images * w.out_h * w.out_w, conv.out_channels, conv.out_channels);
  Output dx(random, images * w.in_h * w.in_w, conv.in_channels, conv.in_channels);
  const Index weights = w.kernel_h * w.kernel_w * conv.in_channels / conv.groups * conv.out_channels;
  const auto x = random_floats(random, dx.values.size()), dy = random_floats(random, y.values.size());
  const auto filter = random_floats(random, weights);
  const bool accumulate = coin(random);
  auto dfilter = accumulate ? filter : std::vector<float>(weights, unwritten);

  std::vector<double> y_sums(dy.size()), dx_sums(x.size()), dfilter_sums(weights);
  if (accumulate) dfilter_sums.assign(filter.begin(), filter.end());
  for_each_product(conv, images, [&](Index in, Index weight, Index swapped, Index out) {
    y_sums[out] += x[in] * filter[weight];
    dx_sums[in] += dy[out] * filter[swapped];
    dfilter_sums[weight] += x[in] * dy[out];
  });

  const Index most = images + random_between(random, 0, 2);
  const std::array scratch_sizes{conv_forward_scratch(conv, most), conv_input_gradient_scratch(conv, most),
                                 conv_filter_gradient_scratch(conv, most)};
  for (const Index size : scratch_sizes) REQUIRE(size <= conv.scratch_goal);
  INFO("forward");
  check(random, y.values, y.expected(y_sums), scratch_sizes[0], [&](float* scratch, Part part) {
    conv_forward(conv, images, x.data(), filter.data(), y.values.data(), y.epilogue, scratch, part);
  });
  INFO("then the input gradient");
  check(random, dx.values, dx.expected(dx_sums), scratch_sizes[1], [&](float* scratch, Part part) {
    conv_input_gradient(conv, images, dy.data(), filter.data(), dx.values.data(), dx.epilogue, scratch, part);
  });
  INFO("then the filter gradient");
  check(random, dfilter, dfilter_sums, scratch_sizes[2], [&](float* scratch, Part part) {
    conv_filter_gradient(conv, images, x.data(), dy.data(), dfilter.data(), accumulate, scratch, part);
  });
}

Window same_window(Index size, Index kernel) {
  return {size, size, size, size, kernel, kernel, 1, 1, 1, 1, kernel / 2, kernel / 2};
}

}  // namespace

TEST_CASE("a packed product matches plain loops") {
  prepare_blas(1);
  std::mt19937 random(11);
  const auto side = [&] { return coin(random) ? 32 * random_between(random, 1, 9) : random_between(random, 0, 150); };
  for (int trial = 0; trial < 150; ++trial) {
    const Index m = random_between(random, 0, 9), n = side(), k = side();
    check_packed_gemm(random, m, n, k);
  }
  for (int trial = 0; trial < 4; ++trial) check_packed_gemm(random, 800, 5, 140);
}

TEST_CASE("one row times deep packed weights matches plain loops") {
  prepare_blas(1);
  std::mt19937 random(12);
  for (int trial = 0; trial < 400; ++trial) {
    const Index n = random_between(random, 1, 70), k = 16 * random_between(random, 4, 12);
    check_packed_gemm(random, 1, n, k);
  }
}

TEST_CASE("gemm matches plain loops") {
  prepare_blas(1);
  std::mt19937 random(1);
  const auto up_to = [&](Index most) { return random_between(random, 0, most); };
  for (int i = 0; i < 400; ++i) check_gemm(random, up_to(20), up_to(90), up_to(coin(random) ? 3 : 40));
  for (int i = 0; i < 40; ++i) check_gemm(random, 33, 32, 1 + i % 8);  // OpenBLAS's path for small products
  // Past each cache block, with copies of a, and with a b that is streamed.
  for (const auto& [m, n, k] : {std::array{800, 9, 20},
                                {5, 70, 600},
                                {50, 270, 140},
                                {260, 257, 258},
                                {1100, 3, 130},
                                {3, 530, 500},
                                {13, 530, 500}}) {
    for (int i = 0; i < 6; ++i) check_gemm(random, m, n, k);
  }
}

TEST_CASE("gemm keeps a NaN through a clamp") {
  prepare_blas(1);
  on_every_target([] {
    const float one = 1;
    float result = 0;
    gemm({.m = 1, .n = 1, .k = 1, .lda = 1, .ldb = 1, .ldc = 1}, &unwritten, &one, &result, {.clamp = {0, 6}}, nullptr);
    REQUIRE(std::isnan(result));
  });
}

TEST_CASE("convolutions match plain loops on any window") {
  prepare_blas(1);
  std::mt19937 random(2);
  const auto up_to = [&](Index most) { return random_between(random, 1, most); };
  for (int i = 0; i < 400; ++i) {
    // The sizes are unrelated, so some windows lie wholly in the padding and some pixels are never read.
    const Window window{up_to(11), up_to(11), up_to(7), up_to(7), up_to(4),     up_to(4),
                        up_to(4),  up_to(4),  up_to(4), up_to(4), up_to(5) - 1, up_to(5) - 1};
    const Index groups = coin(random) ? 1 : up_to(3);
    const auto channels = [&] { return groups * up_to(coin(random) ? 8 : 70 / groups); };
    check_conv(random, {window, channels(), channels(), groups}, up_to(3));
  }
}

TEST_CASE("convolutions match plain loops on layers that span several bands and panels") {
  prepare_blas(1);
  std::mt19937 random(3);
  for (const Index goal : {0, 2048, 65536}) {
    check_conv(random, {same_window(5, 1), 20, 33, 1, goal}, 2);
    check_conv(random, {same_window(7, 1), 260, 270, 1, goal}, 1);
    check_conv(random, {same_window(40, 3), 9, 17, 1, goal}, 2);
    check_conv(random, {same_window(40, 5), 2, 20, 1, goal}, 1);
  }
}

TEST_CASE("Winograd convolutions match plain loops") {
  prepare_blas(1);
  std::mt19937 random(4);
  const auto between = [&](Index low, Index high) { return random_between(random, low, high); };
  for (int i = 0; i < 16; ++i) {
    const Window window{between(8, 14), between(8, 14), between(8, 14), between(8, 14), 3, 3, 1, 1, 1, 1,
                        between(0, 2),  between(0, 2)};
    const Conv conv{window, between(16, 21), between(16, 35), 1, coin(random) ? 20000 : 65536};
    const Index images = between(2, 4);
    REQUIRE(conv_forward_scratch(conv, images) > 0);
    check_conv(random, conv, images);
  }
}

TEST_CASE("convolutions by Winograd's squares match plain loops") {
  prepare_blas(1);
  std::mt19937 random(5);
  constexpr Index roomy = 1 << 20;
  const auto check_squares = [&](const Conv& conv, Index images) {
    const Window& w = conv.window;
    const Index direct = images * w.out_h * w.out_w * 9 * conv.in_channels * conv.out_channels;
    REQUIRE(conv_work(conv, images, false) < 0.69 * direct);
    check_conv(random, conv, images);
  };
  // Squares that overhang the image, under any padding.
  for (const Index pad : {0, 1, 2})
    check_squares({{9, 13, 11, 12, 3, 3, 1, 1, 1, 1, pad, 2 - pad}, 32, 48, 1, roomy}, 2);
  // Several bands: with the filter kept, and with too little scratch for that.
  check_squares({same_window(12, 3), 32, 80, 1, roomy}, 4);
  check_squares({same_window(8, 3), 48, 80, 1, 130'000}, 4);
  // A filter that is too large to keep.
  check_squares({same_window(4, 3), 144, 128, 1, roomy}, 6);
}

TEST_CASE("Winograd's transforms keep a flat region flat") {
  std::mt19937 random(6);
  for (const Index channels : {16, 32}) {
    const Conv conv{{18, 18, 16, 16, 3, 3}, channels, channels, 1, 1 << 20};
    const auto pixel = random_floats(random, channels), filter = random_floats(random, 9 * channels * channels);
    std::vector<float> x(channels * 18 * 18), y(channels * 16 * 16), scratch(conv_forward_scratch(conv, 1));
    for (std::size_t i = 0; i < x.size(); ++i) x[i] = pixel[i % channels];
    on_every_target([&] {
      conv_forward(conv, 1, x.data(), filter.data(), y.data(), {.bias = pixel.data()}, scratch.data());
      REQUIRE(std::equal(y.begin() + channels, y.end(), y.begin()));
    });
  }
}

TEST_CASE("wide direct convolutions match plain loops") {
  prepare_blas(1);
  std::mt19937 random(7);
  check_conv(random, {{7, 7, 4, 4, 3, 3, 2, 2, 1, 1, 1, 1}, 130, 140}, 3);
  check_conv(random, {{34, 34, 17, 17, 1, 1, 2, 2}, 64, 129}, 2);
}

TEST_CASE("scratch stays small for absurd shapes") {
  constexpr Index huge = Index{1} << 40;
  REQUIRE(gemm_scratch({.m = huge, .n = huge, .k = huge, .transpose_b = true}) <= 1 << 14);
  for (const Index kernel : {Index{1}, Index{3}, huge}) {
    const Conv conv{same_window(huge, kernel), huge, huge};
    REQUIRE(conv_forward_scratch(conv, huge) <= 1 << 14);
    REQUIRE(conv_input_gradient_scratch(conv, huge) <= 1 << 14);
    REQUIRE(conv_filter_gradient_scratch(conv, huge) <= 1 << 14);
  }
}

}  // namespace circlet::kernels::test
