// Chains in bands, and padding that is folded into windows, against the plain nodes.
#include <algorithm>
#include <cmath>

#include "catch.h"
#include "graph/primitive.h"
#include "passes/fuse_bands.h"
#include "support/model_builder.h"
#include "support/run_model.h"

namespace circlet::test {
namespace {

NdArray ripple(const Shape& shape, double phase, double height = 1) {
  return tabulate(shape, [&](const Shape&) { return height * std::sin(phase += 1.7); });
}

// A padded depthwise layer of stride 2, and then an inverted residual block, on images too large for the cache.
struct MobileBlocks {
  static constexpr int narrow = 2, wide = 24, side = 160;
  ModelBuilder net;
  std::vector<TensorRef> filters;

  // With `shows_all`, every tensor is an output, so nothing can be fused away.
  explicit MobileBlocks(bool shows_all) {
    std::vector<int> inner{net.input({1, side, side, narrow})};
    inner.push_back(pointwise(inner.back(), narrow, narrow, 3));
    const int margins = net.constant({{4, 2}, {0, 0, 1, 0, 0, 1, 0, 0}}, TensorType::Int32);
    inner.push_back(net.op("PAD", {inner.back(), margins}));
    const int block = depthwise(inner.back(), narrow, 2);
    inner.push_back(pointwise(block, narrow, wide, 3));
    inner.push_back(depthwise(inner.back(), wide, 1));
    net.output(net.op("ADD", {block, pointwise(inner.back(), wide, narrow, 0)}));
    for (std::size_t i = 1; shows_all && i < inner.size(); ++i) net.output(inner[i]);
  }

  int filter(const Shape& shape) {
    filters.push_back({0, net.constant(ripple(shape, static_cast<double>(filters.size()), 0.5))});
    return filters.back().tensor;
  }
  int pointwise(int x, int in, int out, int activation) {
    return net.op("CONV_2D", {x, filter({out, 1, 1, in}), net.constant(ripple({out}, 1))},
                  {"Conv2DOptions", {{"stride_w", 1}, {"stride_h", 1}, {"fused_activation_function", activation}}});
  }
  int depthwise(int x, int channels, int stride) {
    return net.op("DEPTHWISE_CONV_2D", {x, filter({1, 3, 3, channels})},
                  {"DepthwiseConv2DOptions",
                   {{"padding", stride - 1}, {"stride_w", stride}, {"stride_h", stride}, {"depth_multiplier", 1}}});
  }

  static Samples inputs() { return {{ripple({1, side, side, narrow}, 0)}}; }
  Program training(const std::vector<TensorRef>& trained) {
    return training_graph(net.model(), trained, inputs(), {{ripple({1, side / 2, side / 2, narrow}, 1)}}, {}).program;
  }
};

std::vector<std::size_t> chain_lengths(Program program, Index cache_floats) {
  fuse_bands(program, cache_floats);
  std::vector<std::size_t> lengths;
  for (const NodeId id : program.order) {
    if (const auto* chain = program.graph[id].as<prim::ConvolutionChain>()) lengths.push_back(chain->links.size());
  }
  return lengths;
}

TEST_CASE("bands: a planned model gives what its plain nodes give") {
  const Samples inputs = MobileBlocks::inputs();
  const NdArray expected = run_forward(MobileBlocks(true).net.model(), inputs)[0][0];
  for (const int threads : {1, 2}) {
    const NdArray found = run_stream(MobileBlocks(false).net.model(), inputs, 1, threads)[0][0];
    CHECK(std::ranges::equal(found.values, expected.values, [](double a, double b) { return std::abs(a - b) < 1e-4; }));
  }
}

TEST_CASE("bands: chains take in frozen layers with large results that nothing else reads") {
  using Lengths = std::vector<std::size_t>;
  MobileBlocks blocks(false);
  const Program last_trains = blocks.training({blocks.filters.back()});
  CHECK(chain_lengths(last_trains, 1 << 12) == Lengths{2, 2});
  CHECK(chain_lengths(last_trains, 1 << 17) == Lengths{2});
  CHECK(chain_lengths(last_trains, 1 << 20).empty());
  CHECK(chain_lengths(blocks.training(blocks.filters), 1 << 12).empty());
}

TEST_CASE("bands: a padded copy ahead of a convolution is not made, also for its filter's gradient") {
  MobileBlocks blocks(false);
  const Program program = blocks.training(blocks.filters);
  CHECK(std::ranges::none_of(program.order,
                             [&](NodeId id) { return program.graph[id].as<prim::Assembly>() != nullptr; }));
}

TEST_CASE("bands: folded padding matches an image that is given with its margin") {
  // The last two margins are wider than the window, or are not zeros, and so stay copies.
  for (const auto& margin : {Shape{1, 1, 0}, Shape{0, 2, 0}, Shape{2, 0, 0}, Shape{4, 3, 0}, Shape{1, 1, 2}}) {
    const Index before = margin[0], after = margin[1], side = 5 + before + after;
    const auto fill = static_cast<double>(margin[2]), low = static_cast<double>(before),
               high = static_cast<double>(after);
    const auto pixel = [](const Shape& at, Index shift) {
      return std::sin((at[1] - shift) * 7 + (at[2] - shift) * 3 + at[3]);
    };
    const auto convolved = [&](bool pads) {
      ModelBuilder net;
      const NdArray image = tabulate(pads ? Shape{1, 5, 5, 2} : Shape{1, side, side, 2}, [&](const Shape& at) {
        const bool inside = std::min(at[1], at[2]) >= before && std::max(at[1], at[2]) < before + 5;
        return pads ? pixel(at, 0) : inside ? pixel(at, before) : fill;
      });
      int x = net.input(image.shape);
      const int margins = net.constant({{4, 2}, {0, 0, low, high, low, high, 0, 0}}, TensorType::Int32);
      if (pads) x = net.op("PADV2", {x, margins, net.constant({{}, {fill}})});
      net.output(net.op("CONV_2D", {x, net.constant(ripple({3, 3, 3, 2}, 0)), net.constant(ripple({3}, 1))},
                        {"Conv2DOptions", {{"padding", 1}, {"stride_w", 1}, {"stride_h", 2}}}));
      return run_forward(net.model(), {{image}})[0][0].values;
    };
    CHECK(std::ranges::equal(convolved(true), convolved(false),
                             [](double a, double b) { return std::abs(a - b) < 1e-5; }));
  }
}

}  // namespace
}  // namespace circlet::test
