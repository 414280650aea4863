#include "quantize/convert/equalize.h"

#include <cmath>
#include <random>

#include "catch.h"
#include "quantize/scheme/real_values.h"
#include "support/model_builder.h"
#include "support/run_model.h"

namespace circlet::test {
namespace {

class Equalizing {
 public:
  ModelBuilder net;
  const int x = net.input({1, 3, 3, 4});

  NdArray noise(const Shape& shape) {
    return tabulate(shape, [&](const Shape&) { return normal_(random_); });
  }
  int random(const Shape& shape) { return net.constant(noise(shape)); }
  static Options window(std::string_view table, int activation) {
    return {table, {{"stride_w", 1}, {"stride_h", 1}, {"fused_activation_function", activation}}};
  }
  int convolve(int input, int activation = 0, Index channels = 4) {
    return net.op("CONV_2D", {input, random({4, 1, 1, channels}), random({4})}, window("Conv2DOptions", activation));
  }
  int mean(int input, const Shape& axes) {
    return net.op("MEAN", {input, net.indexes(axes)}, {"ReducerOptions", {{"keep_dims", 1}}});
  }

  // Equalizes for peaks that differ a hundredfold, checks that the outputs stay, and returns what was rescaled.
  std::vector<int> rescaled(const std::vector<bool>& untouched = {}) {
    Model model = net.model();
    const std::vector<ChannelGroup> groups = find_channel_groups(model, 0, untouched);
    ChannelPeaks peaks(net.subgraph().tensors.size());
    std::vector<int> activations;
    for (const ChannelGroup& group : groups) {
      for (const int tensor : group.activations) {
        activations.push_back(tensor);
        for (Index channel = 0; channel < group.channels; ++channel) peaks[tensor].push_back(peak_of(channel));
      }
    }
    equalize_channels(model, 0, groups, peaks, 100);
    for (const ChannelGroup& group : groups) {
      const Tensor& gain = net.tensor(group.gains.at(0).tensor);
      CHECK(dense_reals(model, model.subgraphs[0], gain) != dense_reals(net.model(), net.subgraph(), gain));
    }
    const Samples inputs{{noise({1, 3, 3, 4})}};
    const NdArrays expected = run_forward(net.model(), inputs)[0], found = run_forward(model, inputs)[0];
    for (std::size_t output = 0; output < expected.size(); ++output) {
      for (std::size_t i = 0; i < expected[output].values.size(); ++i) {
        CHECK(found[output].values[i] == Approx(expected[output].values[i]).epsilon(1e-4).margin(1e-3));
      }
    }
    std::ranges::sort(activations);
    return activations;
  }

  static constexpr int relu = 1, relu6 = 3;

 private:
  // The first is dead.
  static float peak_of(Index channel) { return channel == 0 ? 0 : std::pow(10.0F, static_cast<float>(channel % 3)); }

  std::mt19937 random_{1};
  std::normal_distribution<double> normal_;
};

}  // namespace

TEST_CASE_METHOD(Equalizing, "equalize: a depthwise block with a gate computes the same") {
  const int expanded = convolve(x, relu);
  const Options options = window("DepthwiseConv2DOptions", relu);
  const int filtered = net.op("DEPTHWISE_CONV_2D", {expanded, random({1, 3, 3, 8}), random({8})}, options);
  const int pooled = mean(filtered, {1, 2});
  const int logits = net.op("FULLY_CONNECTED", {pooled, random({8, 8})});
  const int gated = net.op("MUL", {net.op("LOGISTIC", {logits}), filtered});
  net.output(convolve(gated, 0, 8));
  CHECK(rescaled() == std::vector{expanded, filtered, pooled, gated});
}

TEST_CASE_METHOD(Equalizing, "equalize: a normalization's gain and a residual sum compute the same") {
  const int scaled = net.op("MUL", {x, random({4})}), shifted = net.op("ADD", {scaled, random({1, 4})});
  const int branch = convolve(shifted), sum = net.op("SUB", {shifted, branch});
  const int bent = net.op("PRELU", {sum, random({4})});
  net.output(net.op("FULLY_CONNECTED", {bent, random({2, 4})}));
  CHECK(rescaled() == std::vector{scaled, shifted, branch, sum, bent});
}

TEST_CASE_METHOD(Equalizing, "equalize: channels stay where a factor would show") {
  std::vector<bool> untouched;
  int hidden = convolve(x);
  SECTION("RELU6") { hidden = convolve(net.op("TANH", {hidden}), relu6); }
  SECTION("HARD_SWISH") { hidden = net.op("HARD_SWISH", {hidden}); }
  SECTION("a square") { hidden = net.op("MUL", {hidden, hidden}); }
  SECTION("one offset for all") { hidden = net.op("ADD", {hidden, random({1})}); }
  SECTION("a sum with the input") { hidden = net.op("ADD", {hidden, x}); }
  SECTION("an output") { net.output(hidden); }
  SECTION("a mean over channels") { net.output(mean(hidden, {-1})); }
  SECTION("shared weights") {
    const int weights = random({2, 4});
    for (const int input : {hidden, x}) net.output(net.op("FULLY_CONNECTED", {input, weights}));
  }
  SECTION("an operator that is to stay float") { untouched = {false, true}; }
  net.output(convolve(hidden));
  CHECK(rescaled(untouched).empty());
}

}  // namespace circlet::test
