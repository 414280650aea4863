// Depthwise convolutions and pools against plain loops. Buffers have their exact sizes, for the sanitizers.
#include "kernel_test.h"
#include "kernels/depthwise.h"
#include "kernels/pool.h"

namespace circlet::kernels::test {
namespace {

using Floats = std::vector<float>;
using Doubles = std::vector<double>;

struct Images {
  Window window;
  Index count, channels;

  Index inputs() const { return count * window.in_h * window.in_w * channels; }
  Index outputs() const { return count * window.out_h * window.out_w * channels; }

  // Calls body(input, tap, output) for each tap that falls inside the image, a window's taps in row order.
  template <class Body>
  void for_each_link(Body body) const {
    const Window& w = window;
    for (Index out = 0; out < outputs(); ++out) {
      const Index channel = out % channels, pixel = out / channels, image = pixel / w.out_w / w.out_h;
      for (Index tap = 0; tap < w.kernel_h * w.kernel_w; ++tap) {
        const Index y = pixel / w.out_w % w.out_h * w.stride_h + tap / w.kernel_w * w.dilation_h - w.pad_top;
        const Index x = pixel % w.out_w * w.stride_w + tap % w.kernel_w * w.dilation_w - w.pad_left;
        if (y < 0 || y >= w.in_h || x < 0 || x >= w.in_w) continue;
        body(((image * w.in_h + y) * w.in_w + x) * channels + channel, tap * channels + channel, out);
      }
    }
  }
};

// Gives the window random image sizes, and any padding that leaves a pixel in each window.
Images random_images(std::mt19937& random, Window w) {
  const auto draw_axis = [&](Index span, Index stride, Index& in, Index& out, Index& pad) {
    const bool padded = random_between(random, 0, 3) > 0;
    pad = padded ? random_between(random, 0, span - 1) : 0;
    const Index pad_after = padded ? random_between(random, 0, span - 1) : 0;
    in = std::max<Index>(1, span - pad - pad_after) + random_between(random, 0, 6);
    out = (in + pad + pad_after - span) / stride + 1;
  };
  draw_axis((w.kernel_h - 1) * w.dilation_h + 1, w.stride_h, w.in_h, w.out_h, w.pad_top);
  draw_axis((w.kernel_w - 1) * w.dilation_w + 1, w.stride_w, w.in_w, w.out_w, w.pad_left);
  const Index channels[] = {1, 2, 3, 4, 8, 8, 16, 21, 32, 40};
  return {w, random_between(random, 1, 3), channels[random_between(random, 0, 9)]};
}

Window square(Index side, Index stride) {
  return {.kernel_h = side, .kernel_w = side, .stride_h = stride, .stride_w = stride};
}

Window irregular(std::mt19937& random, Index most_dilation) {
  const auto up_to = [&](Index most) { return random_between(random, 1, most); };
  return {0, 0, 0, 0, up_to(4), up_to(4), up_to(4), up_to(4), up_to(most_dilation), up_to(most_dilation)};
}

// Runs kernel(output, part) on a copy of `before`, the last part first.
template <class Kernel>
void require_result(std::mt19937& random, const Floats& before, const Doubles& expected, Kernel kernel) {
  const int parts = random_between(random, 1, 3);
  on_every_target([&] {
    Floats output = before;
    for (int index = parts - 1; index >= 0; --index) kernel(output.data(), Part{index, parts});
    require_close(output, expected, 5e-5);
  });
}

// Runs kernel(output, epilogue, part) with a random choice of the epilogue's stages. The addend is the output itself.
template <class Kernel>
void require_finished(std::mt19937& random, Doubles sums, Index channels, Kernel kernel) {
  const Index stages = random_between(random, 0, 15);
  const bool biased = stages & 1, adding = stages & 2, gating = stages & 4;
  const Clamp clamp = stages & 8 ? Clamp{0, 1} : Clamp{};
  const Floats bias = random_floats(random, channels), gate = random_floats(random, sums.size());
  const Floats before = adding ? random_floats(random, sums.size()) : Floats(sums.size(), NAN);
  for (std::size_t i = 0; i < sums.size(); ++i) {
    if (biased) sums[i] += bias[i % channels];
    if (adding) sums[i] += before[i];
    sums[i] = gating && std::abs(gate[i]) >= 0.5 ? 0 : std::clamp<double>(sums[i], clamp.low, clamp.high);
  }
  require_result(random, before, sums, [&](float* out, Part part) {
    kernel(out,
           {biased ? bias.data() : nullptr, adding ? out : nullptr, clamp, gating ? gate.data() : nullptr, {-0.5, 0.5}},
           part);
  });
}

void check_depthwise(std::mt19937& random, const Images& images, bool with_nan) {
  const Window& w = images.window;
  CAPTURE(w.in_h, w.in_w, w.kernel_h, w.kernel_w, w.stride_h, w.stride_w, w.pad_top, w.pad_left, images.channels);
  const Depthwise shape{w, images.channels};
  Floats x = random_floats(random, images.inputs());
  const Floats dy = random_floats(random, images.outputs());
  const Floats filter = random_floats(random, w.kernel_h * w.kernel_w * images.channels);
  const bool accumulate = random_between(random, 0, 1) == 1;
  if (with_nan) x[random_between(random, 0, x.size() - 1)] = NAN;

  Doubles y(dy.size()), dx(x.size()), dfilter(filter.size(), accumulate ? 3 : 0);
  images.for_each_link([&](Index in, Index tap, Index out) {
    y[out] += double{x[in]} * filter[tap];
    dx[in] += double{dy[out]} * filter[tap];
    dfilter[tap] += double{x[in]} * dy[out];
  });
  require_finished(random, y, images.channels, [&](float* out, const Epilogue& epilogue, Part part) {
    depthwise_forward(shape, images.count, x.data(), filter.data(), out, epilogue, part);
  });
  require_finished(random, dx, images.channels, [&](float* out, const Epilogue& epilogue, Part part) {
    depthwise_input_gradient(shape, images.count, dy.data(), filter.data(), out, epilogue, part);
  });
  if (with_nan) return;  // beside a border, the filter gradient may spread a NaN to more taps
  require_result(random, Floats(filter.size(), accumulate ? 3 : NAN), dfilter, [&](float* out, Part part) {
    depthwise_filter_gradient(shape, images.count, x.data(), dy.data(), out, accumulate, part);
  });
}

void check_pools(std::mt19937& random, const Images& images) {
  const Window& w = images.window;
  CAPTURE(w.in_h, w.in_w, w.kernel_h, w.kernel_w, w.stride_h, w.stride_w, w.pad_top, w.pad_left, images.channels);
  const Pool pool{w, images.channels};
  const Floats dy = random_floats(random, images.outputs());
  Floats x = random_floats(random, images.inputs(), -4, 1);
  for (float& value : x) value = std::round(value);  // many ties
  for (const float odd : {NAN, INFINITY, -INFINITY}) x[random_between(random, 0, x.size() - 1)] = odd;

  std::vector<Index> winner(dy.size(), -1), size(dy.size());
  images.for_each_link([&](Index in, Index, Index out) {
    if (winner[out] < 0 || x[in] > x[winner[out]] || std::isnan(x[in])) winner[out] = in;
    ++size[out];
  });
  Doubles largest(dy.size()), mean(dy.size()), largest_dx(x.size()), mean_dx(x.size());
  images.for_each_link([&](Index in, Index, Index out) {
    largest[out] = x[winner[out]];
    mean[out] += double{x[in]} / size[out];
    if (in == winner[out]) largest_dx[in] += dy[out];
    mean_dx[in] += double{dy[out]} / size[out];
  });
  const Floats blank_y(dy.size(), 99), blank_dx(x.size(), 99);
  const Index n = images.count;
  require_result(random, blank_y, largest, [&](float* y, Part part) { max_pool(pool, n, x.data(), y, part); });
  require_result(random, blank_y, mean, [&](float* y, Part part) { average_pool(pool, n, x.data(), y, part); });
  require_result(random, blank_dx, largest_dx,
                 [&](float* dx, Part part) { max_pool_gradient(pool, n, x.data(), dy.data(), dx, part); });
  require_result(random, blank_dx, mean_dx,
                 [&](float* dx, Part part) { average_pool_gradient(pool, n, dy.data(), dx, part); });
}

TEST_CASE("depthwise convolutions and their gradients match plain loops", "[depthwise]") {
  std::mt19937 random(1);
  for (int trial = 0; trial < 50; ++trial) {
    for (const Window& window : {square(3, 1), square(3, 2), square(5, 1), square(5, 2), irregular(random, 4)}) {
      check_depthwise(random, random_images(random, window), trial % 5 == 0);
    }
  }
}

TEST_CASE("depthwise convolutions cross the bands of large images", "[depthwise]") {
  std::mt19937 random(2);
  check_depthwise(random, {{7, 40, 7, 40, 3, 3, 1, 1, 1, 1, 1, 1}, 1, 500}, false);
  check_depthwise(random, {{7, 40, 4, 20, 3, 3, 2, 2, 1, 1, 1, 0}, 2, 500}, false);
}

TEST_CASE("pools and their gradients match plain loops", "[pool]") {
  std::mt19937 random(3);
  for (int trial = 0; trial < 50; ++trial) {
    for (const Window& window : {square(2, 2), square(3, 2), irregular(random, 1)}) {
      check_pools(random, random_images(random, window));
    }
  }
  check_pools(random, {{8, 6, 4, 3, 2, 2, 2, 2}, 2, 32});
  check_pools(random, {{25, 5, 1, 1, 25, 5, 25, 5}, 3, 64});
}

}  // namespace
}  // namespace circlet::kernels::test
