#include <cmath>

#include "catch.h"
#include "compile/write_back.h"
#include "jobs/inspect/weight_statistics.h"
#include "ops/registry.h"
#include "quantize/convert/to_float32.h"
#include "quantize/scheme/real_values.h"
#include "quantize/simulate/layer_biases.h"
#include "quantize/simulate/normalize.h"
#include "quantize/simulate/stored_constant.h"
#include "support/model_builder.h"
#include "support/run_model.h"

namespace circlet::test {
namespace {

using enum TensorType;

struct QuantizedNet : ModelBuilder {
  int scaled(int index, const std::vector<float>& scales, Index zero_point = 0) {
    tensor(index).quantization = {.scale = scales, .zero_point = Shape(scales.size(), zero_point)};
    return index;
  }

  int layer(const std::string& type, const std::vector<int>& inputs, const Shape& shape, float scale,
            Index zero_point = 0, const Options& options = {}) {
    return op(type, inputs, options, {{}, shape, Quantization{.scale = {scale}, .zero_point = {zero_point}}});
  }

  // The identity of two values, plus a bias without a scale.
  int dense(int from, float scale, Index zero_point, const std::vector<double>& bias_codes = {0, 0}) {
    weights = scaled(constant({{2, 2}, {100, 0, 0, 50}}, Int8), {0.01F, 0.02F});
    bias = constant({{2}, bias_codes}, Int32);
    return layer("FULLY_CONNECTED", {from, weights, bias}, {1, 2}, scale, zero_point);
  }

  std::vector<double> run(const std::vector<double>& values) {
    return run_forward(model(), {{{{1, 2}, values}}})[0][0].values;
  }
  Forward lowered(const std::vector<TensorRef>& trained) {
    normalize_quantization(model());
    return lower(model(), main_entry(model()), trained);
  }

  int x = scaled(input({1, 2}, Int8), {0.5F});
  int weights = -1, bias = -1;
};

}  // namespace

TEST_CASE("a quantized layer rounds and saturates, and its bias has the product of the scales") {
  QuantizedNet net;
  net.output(net.dense(net.x, 0.25F, 100, {200, -30}));
  CHECK(net.run({1.2, -3}) == std::vector{2.0, -3.25});
  CHECK(net.run({50, -1000}) == std::vector{6.75, -57.0});
}

TEST_CASE("an operator that moves codes keeps them where its output has another scale, and CAST reads them") {
  QuantizedNet moved;
  moved.output(moved.layer("RESHAPE", {moved.x, moved.indexes({2})}, {2}, 2, 1));
  CHECK(moved.run({1, -3}) == std::vector{2.0, -14.0});

  QuantizedNet cast;
  cast.output(cast.op("CAST", {cast.x}, {}, {Float32}));
  CHECK(cast.run({1, -3}) == std::vector{2.0, -6.0});
}

TEST_CASE("4-bit weights run under float activations, and half of them can be replaced") {
  ModelBuilder net;
  const int weights = net.constant({{3, 3}, {1, 2, 3, -4, -5, -6, 7, -8, 0}}, Int4);
  net.tensor(weights).quantization = {.scale = {1, 0.5, 2}, .zero_point = {0, 0, 0}};
  net.output(net.op("FULLY_CONNECTED", {net.input({1, 3}), weights, -1}));
  CHECK(run_forward(net.model(), {{filled({1, 3}, 1)}})[0][0].values == std::vector{6.0, -7.5, -2.0});

  const UnitRange lower_units{0, 1, 2};
  const Tensor& tensor = net.tensor(weights);
  const Bytes part = encode_quantized(trained_part(tensor, lower_units), std::vector<float>{1, 2, 3, -2, -4, 99});
  net.model().buffers[tensor.buffer].data = replace_units(net.model(), tensor, lower_units, part);
  CHECK(real_elements(net.model(), tensor) == std::vector<float>{1, 2, 3, 1, 2, 3, -2, -4, 14});
}

TEST_CASE("units of whole bytes are replaced along any axis") {
  ModelBuilder net;
  const Tensor& tensor = net.tensor(net.constant({{2, 3}, {1, 2, 3, 4, 5, 6}}, Int16));
  const Bytes part(std::vector<std::int16_t>{-20, -30, -500, -600});
  net.model().buffers[tensor.buffer].data = replace_units(net.model(), tensor, {1, 1, 2}, part);
  CHECK(real_elements(net.model(), tensor) == std::vector<float>{1, -20, -30, 4, -500, -600});
}

TEST_CASE("a model is normalized once its biases have their scales and its signed weights their type") {
  QuantizedNet net;
  net.output(net.dense(net.x, 0.25F, 100));
  CHECK(!is_normalized(net.model()));
  normalize_quantization(net.model());
  CHECK(is_normalized(net.model()));
  CHECK(net.tensor(net.bias).quantization->scale == std::vector{0.005F, 0.01F});

  const int weights = net.scaled(net.constant({{1, 2}, {1, 255}}, UInt8), {0.5F});
  net.output(net.op("FULLY_CONNECTED", {net.input({1, 2}), weights, -1}));
  CHECK(!is_normalized(net.model()));
  normalize_quantization(net.model());
  CHECK(real_elements(net.model(), net.tensor(weights)) == std::vector{0.5F, -0.5F});
  redeclare_unsigned(net.model());
  CHECK(net.tensor(weights).type == UInt8);
  CHECK(net.tensor(net.weights).type == Int8);
}

TEST_CASE("each operator's quantization facts agree with the rest of its declaration") {
  for (const OperatorDefinition& definition : all_operators()) {
    CAPTURE(definition.type);
    const QuantizationFacts& facts = definition.quantization;
    CHECK(facts.tie.has_value() + facts.layer.has_value() + facts.fixed_output.has_value() <= 1);
    if (facts.int8) CHECK(definition.lower != nullptr);
    if (facts.tie) CHECK(facts.tie->looks_up == !definition.parameters.empty());
    if (!definition.options.empty() && !facts.clamp_options.empty()) CHECK(facts.clamp_options == definition.options);
    if (!facts.layer) continue;
    CHECK(definition.parameters.contains(1));
    CHECK(definition.biases.contains(facts.layer->bias));
    CHECK(facts.layer->channel_axis == definition.units_axis);
  }
}

TEST_CASE("UINT8 weights of a float layer with the zero point 0 are signed, and stay declared as they were") {
  QuantizedNet net;
  net.tensor(net.x).type = Float32;
  const int weights = net.scaled(net.constant({{2, 2}, {1, 255, 130, 4}}, UInt8), {0.5F});
  net.output(net.op("FULLY_CONNECTED", {net.x, weights, -1}));
  CHECK(net.run({1, 1}) == std::vector{0.0, -61.0});
  CHECK(measure_weights(net.model())[0].spread->min == -63);

  const std::vector<float> trained{-127, 1, 2, -4};
  const Model written =
      written_back(net.model(), net.lowered({{0, weights}}), [&](NodeId) { return std::span(trained); });
  CHECK(written.subgraphs[0].tensors[weights].type == UInt8);
  CHECK(run_forward(written, {{filled({1, 2}, 1)}})[0][0].values == std::vector{-126.0, -2.0});

  dequantize(net.model(), [](const Diagnostic& warning) { FAIL(warning.message.text()); });
  CHECK(net.run({1, 1}) == std::vector{0.0, -61.0});
}

TEST_CASE("a bias that cannot be rescaled holds its layer to its scales") {
  QuantizedNet net;
  net.output(net.dense(net.x, 0.25F, 0));
  net.tensor(net.scaled(net.bias, {0.005F})).shape = {1, 2};
  CHECK(!net.lowered({{0, net.weights}}).scales.frees_constant({0, net.weights}));
}

TEST_CASE("dequantizing tells apart constants that read one buffer as different types") {
  QuantizedNet net;
  const int as_signed = net.scaled(net.constant({{1, 2}, {-1, 3}}, Int8), {1});
  const int as_unsigned = net.scaled(net.constant({{1, 2}, {0, 0}}, UInt8), {1});
  net.tensor(as_unsigned).buffer = net.tensor(as_signed).buffer;
  const auto real = [&](int tensor) { return net.op("DEQUANTIZE", {tensor}, {}, {Float32}); };
  net.output(net.op("ADD", {net.op("ADD", {real(net.x), real(as_signed)}), real(as_unsigned)}));
  dequantize(net.model(), [](const Diagnostic& warning) { FAIL(warning.message.text()); });
  CHECK(net.run({0, 0}) == std::vector{254.0, 6.0});
}

TEST_CASE("gradients pass straight through rounding, and saturation stops all but those that lead an output back") {
  for (const bool is_pinned : {false, true}) {
    for (const double target : {0, 10}) {
      QuantizedNet net;
      const int y = net.dense(net.x, 0.25F, 100);
      net.output(y);
      if (is_pinned) net.op("CAST", {y}, {}, {Float32});
      // The outputs are 2 and 6.75, which is 20 saturated.
      const Gradients found =
          run_backward(net.model(), {{0, net.weights}}, {{{{1, 2}, {2, 20}}}}, {{{{1, 2}, {0, target}}}});
      const double second = is_pinned || target > 6.75 ? 0 : 6.75;
      CHECK_THAT(found.of_tensor[0].values,
                 Catch::Matchers::Approx(std::vector{4.0, 40.0, second * 2, second * 20}).margin(1e-3));
    }
  }
}

TEST_CASE("only ranges after a trained layer are free, tied ones together, and a dropped RELU6 stays") {
  QuantizedNet net;
  const int front = net.dense(net.x, 0.5F, 0);
  const int hidden = net.dense(front, 6.0F / 255, -128);
  const int trained = net.weights;
  const int flat = net.layer("RESHAPE", {hidden, net.indexes({1, 2})}, {1, 2}, 6.0F / 255, -128);
  const int beside_input = net.dense(flat, 0.5F, 0);
  net.output(net.layer("MAXIMUM", {beside_input, net.x}, {1, 2}, 0.5F));
  const int logits = net.dense(flat, 0.1F, -128);
  net.output(net.layer("SOFTMAX", {logits}, {1, 2}, 1.0F / 256, -128, {"SoftmaxOptions", {{"beta", 1.0}}}));

  const FreeScales scales = net.lowered({{0, trained}}).scales;
  REQUIRE(scales.ranges.size() == 2);
  const FreeRange &first = scales.ranges[scales.range_of({0, hidden})],
                  &last = scales.ranges[scales.range_of({0, logits})];
  CHECK(first.tensors == std::vector{hidden, flat});
  CHECK(first.bounds.low == 0);
  CHECK(first.bounds.high == Approx(6));
  CHECK(!last.bounds.active());
  CHECK(scales.frees_constant({0, trained}));
}

TEST_CASE("a large bias raises the scale of trained weights, and saturates under frozen ones") {
  for (const bool weights_train : {true, false}) {
    QuantizedNet net;
    net.output(net.dense(net.x, 0.25F, 0));
    std::vector<TensorRef> trained{{0, net.bias}};
    if (weights_train) trained.push_back({0, net.weights});
    const Forward forward = net.lowered(trained);
    const std::vector<float> weights{1e-9F, 0, 3, -1}, bias{1e9F, 0.5}, span{-1, 509};
    const Model written = written_back(net.model(), forward, [&](NodeId variable) -> std::span<const float> {
      return variable == forward.spans ? span : forward.graph[variable].count() == 4 ? weights : bias;
    });

    const std::vector<Tensor>& tensors = written.subgraphs[0].tensors;
    const std::vector<float> stored = real_elements(written, tensors[net.bias]);
    CHECK(stored[0] == Approx(weights_train ? 1e9 : 0.005 * std::exp2(31)).epsilon(1e-3));
    CHECK(stored[0] / tensors[net.bias].quantization->scale[0] < std::exp2(31) - 2 * 255 * 127);
    CHECK(stored[1] == Approx(0.5).margin(0.01));
    CHECK(tensors[net.weights].quantization->scale[1] == Approx(weights_train ? 3.0 / 127 : 0.02));
    CHECK(qparams_of(tensors.back())->scale == 2);
  }
}

}  // namespace circlet::test
