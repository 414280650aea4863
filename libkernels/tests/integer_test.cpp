// The integer kernels give exactly what plain loops do, with and without dot products.
#include "kernels/integer.h"

#include <algorithm>

#include "kernel_test.h"
#include "kernels/cpu.h"

namespace circlet::kernels::test {
namespace {

using Codes = std::vector<std::uint8_t>;

template <class Body>
void with_all_products(Body body) {
  for (const bool has_dots : {false, true}) {
    INFO("dot products " << has_dots);
    allow_dot_products(has_dots);
    on_every_target(body);
  }
}

int random_byte(std::mt19937& random) { return static_cast<int>(random() % 256); }

// Many are at the ends, where a sum of 16 bits would saturate.
Codes random_codes(std::mt19937& random, Index count) {
  constexpr int ends[] = {0, 127, 128, 255};
  Codes codes(count);
  for (std::uint8_t& code : codes) code = random() % 2 == 0 ? ends[random() % 4] : random_byte(random);
  return codes;
}

ResultCodes random_result(std::mt19937& random) {
  return {64 + random_byte(random) / 2, random_byte(random) / 8, 255 - random_byte(random) / 8};
}

Window random_code_window(std::mt19937& random, Index most_dilation) {
  Window w;
  const auto axis = [&](Index& in, Index& out, Index& kernel, Index& stride, Index& dilation, Index& pad) {
    in = random_between(random, 1, 9);
    kernel = random() % 2 == 0 ? 3 : random_between(random, 1, 5);
    stride = random_between(random, 1, 3);
    dilation = random_between(random, 1, most_dilation);
    const Index span = (kernel - 1) * dilation + 1;
    const bool is_padded = span > in || random() % 2 == 0;
    out = (is_padded ? in - 1 : in - span) / stride + 1;
    pad = is_padded ? std::max<Index>((out - 1) * stride + span - in, 0) / 2 : 0;
  };
  axis(w.in_h, w.out_h, w.kernel_h, w.stride_h, w.dilation_h, w.pad_top);
  axis(w.in_w, w.out_w, w.kernel_w, w.stride_w, w.dilation_w, w.pad_left);
  return w;
}

// Calls visit(input pixel, tap) for the taps of an output pixel that are inside the image.
template <class Visit>
void for_each_tap(const Window& w, Index pixel, Visit visit) {
  for (Index tap = 0; tap < w.kernel_h * w.kernel_w; ++tap) {
    const Index row = pixel / w.out_w % w.out_h * w.stride_h + tap / w.kernel_w * w.dilation_h - w.pad_top;
    const Index column = pixel % w.out_w * w.stride_w + tap % w.kernel_w * w.dilation_w - w.pad_left;
    if (row < 0 || row >= w.in_h || column < 0 || column >= w.in_w) continue;
    visit((pixel / w.out_w / w.out_h * w.in_h + row) * w.in_w + column, tap);
  }
}

std::uint8_t held_code(Index code, const ResultCodes& result) {
  return std::clamp<Index>(code, result.least, result.most);
}

std::uint8_t requantized(Index sum, float multiplier, const ResultCodes& result) {
  return held_code(std::llrint(static_cast<float>(sum) * multiplier) + result.zero, result);
}

IntegerLayer random_layer(std::mt19937& random, IntegerLayer::Kind kind, int trial) {
  IntegerLayer layer{kind, random_code_window(random, 1 + trial % 2)};
  if (kind == IntegerLayer::Dense || trial % 5 == 0)
    layer.window = {.in_h = 3, .in_w = 1 + trial % 7, .out_h = 3, .out_w = 1 + trial % 7};
  layer.out_channels = random_between(random, 1, 40);
  layer.in_channels = kind == IntegerLayer::Depthwise ? layer.out_channels
                      : kind == IntegerLayer::Dense   ? IntegerLayer::least_dense_inputs + trial * 8 + trial % 3
                                                      : 1 + trial % 8;
  layer.input_zero = random_byte(random);
  layer.has_signed_weights = trial % 3 != 0;
  layer.weight_zero = (random() % 2 == 0 ? 128 : random_byte(random)) - (layer.has_signed_weights ? 128 : 0);
  layer.result = random_result(random);
  return layer;
}

Codes plain_layer(const IntegerLayer& layer, Index pixels, const Codes& x, const StoredFilter& stored,
                  const std::vector<std::int32_t>& bias) {
  const Index inputs = layer.in_channels, units = layer.out_channels;
  const auto product = [&](Index input, Index weight) {
    const int code =
        layer.has_signed_weights ? static_cast<std::int8_t>(stored.weights[weight]) : stored.weights[weight];
    return (x[input] - layer.input_zero) * (code - layer.weight_zero);
  };
  Codes y(pixels * units);
  for (Index i = 0; i < pixels * units; ++i) {
    const Index unit = i % units;
    Index sum = bias[unit];
    for_each_tap(layer.window, i / units, [&](Index pixel, Index tap) {
      if (layer.kind == IntegerLayer::Depthwise) {
        sum += product(pixel * inputs + unit, tap * units + unit);
      } else {
        for (Index c = 0; c < inputs; ++c) sum += product(pixel * inputs + c, unit * layer.depth() + tap * inputs + c);
      }
    });
    y[i] = requantized(sum, stored.input_scale * stored.scales[unit] / stored.output_scale, layer.result);
  }
  return y;
}

TEST_CASE("integer layers give the codes of plain loops") {
  std::mt19937 random(1);
  for (int trial = 0; trial < 40; ++trial) {
    for (const auto kind : {IntegerLayer::Convolution, IntegerLayer::Depthwise, IntegerLayer::Dense}) {
      CAPTURE(trial, kind);
      const IntegerLayer layer = random_layer(random, kind, trial);
      const Window& w = layer.window;
      const Index images = 1 + trial % 2, units = layer.out_channels, goal = trial % 4 == 1 ? 1 : 1 << 18;
      const Codes x = random_codes(random, images * w.in_h * w.in_w * layer.in_channels);
      const Codes weights = random_codes(random, units * layer.depth());
      std::vector<float> scales = random_floats(random, units, 0, 0.02F / std::sqrt(static_cast<float>(layer.depth())));
      scales.back() = trial % 2 == 0 ? 1e6F : 0x1p-8F;  // far beyond the codes, or with ties
      std::vector<std::int32_t> bias(units);
      for (std::int32_t& value : bias) value = static_cast<std::int32_t>(random_between(random, -9000, 9000));
      const StoredFilter stored{
          weights.data(), reinterpret_cast<const std::byte*>(bias.data()), scales.data(), true, 0.5F, 2};
      const Codes expected = plain_layer(layer, images * w.out_h * w.out_w, x, stored, bias);

      with_all_products([&] {
        const int parts = 1 + trial % 3;
        std::vector<std::byte> filter(integer_filter_bytes(layer));
        std::vector<std::byte> scratch(integer_layer_scratch(layer, images, goal), std::byte{0xA5});
        Codes y(expected.size());
        for (int part = 0; part < parts; ++part) prepare_integer_filter(layer, stored, filter.data(), {part, parts});
        for (int part = parts - 1; part >= 0; --part) {
          integer_layer(layer, {images, x.data(), filter.data(), weights.data(), y.data(), scratch.data(), goal},
                        {part, parts});
        }
        REQUIRE(y == expected);
      });
    }
  }
}

TEST_CASE("integer pools give the codes of plain loops") {
  std::mt19937 random(2);
  for (int trial = 0; trial < 60; ++trial) {
    CAPTURE(trial);
    const Index images = 2, channels = random_between(random, 1, 33);
    const IntegerPool pool{static_cast<IntegerPool::Kind>(trial % 3),
                           {random_code_window(random, 1), channels},
                           trial % 2 * 128,
                           0.125F,
                           random_result(random)};
    const Window& w = pool.pool.window;
    const Codes x = random_codes(random, images * w.in_h * w.in_w * channels);
    Codes expected(images * w.out_h * w.out_w * channels);
    for (Index i = 0; i < std::ssize(expected); ++i) {
      Index sum = 0, terms = 0, largest = 0;
      for_each_tap(w, i / channels, [&](Index pixel, Index /*tap*/) {
        const Index code = x[pixel * channels + i % channels];
        largest = std::max(largest, code);
        sum += code - pool.origin;
        ++terms;
      });
      const Index average = std::lround(static_cast<double>(sum) / static_cast<double>(terms)) + pool.origin;
      expected[i] = pool.kind == IntegerPool::Mean
                        ? requantized(sum, pool.multiplier, pool.result)
                        : held_code(pool.kind == IntegerPool::Maximum ? largest : average, pool.result);
    }
    on_every_target([&] {
      Codes y(expected.size());
      for (const int part : {1, 0}) integer_pool(pool, images, x.data(), y.data(), {part, 2});
      REQUIRE(y == expected);
    });
  }
}

TEST_CASE("an integer sum rounds halves up, and may overwrite an operand") {
  std::mt19937 random(3);
  const IntegerAdd add{3, 250, 1 << 20, 3 << 19, 21, random_result(random)};
  const Codes a = random_codes(random, 203), b = random_codes(random, 203);
  Codes expected;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const double steps = std::floor((a[i] - 3) * 0.5 + (b[i] - 250) * 0.75 + 0.5);
    expected.push_back(held_code(static_cast<Index>(steps) + add.result.zero, add.result));
  }
  on_every_target([&] {
    Codes y = a;
    integer_add(add, std::ssize(y), y.data(), b.data(), y.data());
    REQUIRE(y == expected);
  });
}

}  // namespace
}  // namespace circlet::kernels::test
