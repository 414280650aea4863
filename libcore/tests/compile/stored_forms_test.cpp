// Blockwise weights, hybrid layers, and weights that reach a decomposition.
#include <array>
#include <numeric>

#include "catch.h"
#include "compile/write_back.h"
#include "edit/new_head.h"
#include "jobs/check/check.h"
#include "model/structure.h"
#include "quantize/convert/to_float32.h"
#include "quantize/scheme/real_values.h"
#include "quantize/simulate/layer_biases.h"
#include "select/parameters.h"
#include "support/model_builder.h"
#include "support/run_model.h"

namespace circlet::test {
namespace {

struct BlockNet : ModelBuilder {
  int blockwise(const NdArray& codes, TensorType type, int scales, int zero_points = -1) {
    const int index = constant(codes, type);
    const Index block = element_count(codes.shape) / element_count(tensor(scales).shape);
    tensor(index).quantization =
        Quantization{.details = {"BlockwiseQuantization",
                                 {{"scales", scales}, {"zero_points", zero_points}, {"block_size", block}}}};
    return index;
  }
  int halves(const NdArray& values) { return constant(values, TensorType::Float16); }
  int dense(int x, int weights) { return op("FULLY_CONNECTED", {x, weights}); }
};

std::vector<float> reals_in(const Model& model, int tensor) {
  return dense_reals(model, model.subgraphs[0], model.subgraphs[0].tensors[tensor]);
}

Model with_trained(const Model& model, int weights, const std::vector<float>& values, const TrainedUnits& units = {}) {
  const Forward forward = lower(model, main_entry(model), std::array{TensorRef{0, weights}}, units);
  Model written = written_back(model, forward, [&](NodeId) { return std::span(values); });
  CHECK(check_structure(written).empty());
  return written;
}

}  // namespace

TEST_CASE("stored forms: blockwise weights of any width give their reals to products and lookups") {
  const TensorType type =
      GENERATE(TensorType::Int2, TensorType::Int4, TensorType::UInt4, TensorType::Int8, TensorType::Int16);
  const bool has_zero_points = GENERATE(false, true);
  const Index rows = GENERATE(3, 160);  // few are decoded once, and many are read packed
  BlockNet net;
  const CodeRange range = code_range(bits_per_element(type) > 4 ? TensorType::Int4 : type);
  NdArray codes = filled({rows, 64}), scales = filled({rows, 2}), zeros = scales, x = filled({1, 64});
  for (Index i = 0; i < rows * 2; ++i) {
    scales.values[i] = static_cast<double>(i % 5) / 64;
    zeros.values[i] = has_zero_points ? static_cast<double>(i % 2) : 0;
  }
  std::iota(x.values.begin(), x.values.end(), -30);
  std::vector<double> reals, sums(rows);
  for (Index i = 0; i < rows * 64; ++i) {
    codes.values[i] = static_cast<double>(range.least + (i + i / 7) % (range.most - range.least + 1));
    reals.push_back((codes.values[i] - zeros.values[i / 32]) * scales.values[i / 32]);
    sums[i / 64] += reals.back() * x.values[i % 64];
  }
  const int zero_points = has_zero_points ? net.constant(zeros, TensorType::Int32) : -1;
  const int weights = net.blockwise(codes, type, net.halves(scales), zero_points);
  const int shift = net.constant(filled({64}));
  net.output(net.dense(net.op("ADD", {net.input({1, 64}), shift}), weights));
  net.output(net.op("EMBEDDING_LOOKUP", {net.input({1}, TensorType::Int32), weights}, {}, {TensorType::Float32}));
  const Samples inputs{{x, filled({1}, 2)}};

  const NdArrays outputs = run_forward(net.model(), inputs)[0];
  CHECK(outputs[0].values == sums);
  CHECK(outputs[1].values == std::vector(&reals[128], &reals[128] + 64));
  // Training starts from the same function, whether the weights are frozen or not.
  for (const int trained : {shift, weights}) {
    CHECK(run_backward(net.model(), {{0, trained}}, inputs, {outputs}).loss == Approx(0).margin(1e-9));
  }
}

TEST_CASE("stored forms: a trained block takes a float16 scale, and leaves shared scales to their other user") {
  BlockNet net;
  const int scales = net.halves({{2, 2}, {1, 0.5, 0, 2}});
  const NdArray codes{{2, 4}, {7, -8, 1, 7, 0, 0, -7, 3}};
  const int weights = net.blockwise(codes, TensorType::Int4, scales);
  const int frozen = net.blockwise(codes, TensorType::Int4, scales);
  const int x = net.input({1, 4});
  net.output(net.op("ADD", {net.dense(x, weights), net.dense(x, frozen)}));
  const std::vector<float> before = reals_in(net.model(), weights);

  const Model still = with_trained(net.model(), weights, before);
  CHECK(reals_in(still, weights) == before);
  CHECK(still.subgraphs[0].tensors.size() == net.subgraph().tensors.size());

  // 10 / 7 rounds up to 183 / 128.
  const Model moved = with_trained(net.model(), weights, {6.2F, -8, 10, 3, 0.875F, -0.25F, -14, 4});
  CHECK(reals_in(moved, weights) ==
        std::vector<float>{6, -8, 7 * 183 / 128.0F, 2 * 183 / 128.0F, 0.875F, -0.25F, -14, 4});
  CHECK(reals_in(moved, frozen) == before);
  CHECK(!moved.subgraphs[0].tensors[weights].quantized());

  const Model half = with_trained(net.model(), weights, {7, 1, -28, 4}, {{{0, weights}, {0, 1, 1}}});
  CHECK(reals_in(half, weights) == std::vector<float>{7, -8, 0.5, 3.5, 7, 1, -28, 4});
}

TEST_CASE("stored forms: half of 2-bit weights is written back where its rows share bytes") {
  ModelBuilder net;
  const int weights = net.constant({{2, 3}, {1, -2, -1, 0, 1, -2}}, TensorType::Int2);
  net.tensor(weights).quantization = {.scale = {2}, .zero_point = {0}};
  net.output(net.op("FULLY_CONNECTED", {net.input({1, 3}), weights}));
  const Model half = with_trained(net.model(), weights, {-4, -2, 2}, {{{0, weights}, {0, 1, 1}}});
  CHECK(reals_in(half, weights) == std::vector<float>{2, -4, -2, -4, -2, 2});
}

TEST_CASE("stored forms: a new head keeps its blocks, unless LiteRT would refuse so few units") {
  BlockNet net;
  const int scales = net.halves(filled({3, 2}, 1));
  const int weights = net.blockwise(filled({3, 8}, 1), TensorType::Int4, scales);
  const Options softmax{"SoftmaxOptions", {{"beta", 1.0}}};
  net.output(net.op("SOFTMAX", {net.dense(net.input({1, 8}), weights)}, softmax));
  const Entry entry = choose_entry(net.model(), {});
  replace_head(net.model(), entry, {5}, 1);
  CHECK(net.tensor(scales).shape == Shape{5, 2});
  std::vector<float> values(40);
  std::iota(values.begin(), values.end(), -20.0F);
  set_head_weights(net.model(), entry, {values, std::vector<float>(5), {-1, 1}});
  CHECK(net.tensor(weights).has_block_scales());
  CHECK_THAT(reals_in(net.model(), weights), Catch::Approx(values).margin(1.5));

  replace_head(net.model(), entry, {3}, 1);
  CHECK(!net.tensor(weights).has_block_scales());
  CHECK(net.tensor(weights).quantization->scale.size() == 3);
}

TEST_CASE("stored forms: the last layer's weights are found behind a DEQUANTIZE") {
  BlockNet net;
  const int weights = net.blockwise(filled({2, 4}, 1), TensorType::Int4, net.halves(filled({2, 2}, 1)));
  net.output(net.dense(net.input({1, 4}), net.op("DEQUANTIZE", {weights}, {}, {TensorType::Float32})));
  CHECK(find_last_weights(net.model(), 0).contains({0, weights}));
}

TEST_CASE("stored forms: blocks that do not fit their scales cannot run") {
  BlockNet net;
  const int weights = net.blockwise(filled({2, 4}, 1), TensorType::Int4, net.halves(filled({2, 2}, 1)));
  net.output(net.dense(net.input({1, 4}), weights));
  net.tensor(weights).quantization->details.fields[2].value = std::int64_t{GENERATE(0, -2, 3, 4)};
  CHECK(validate(net.model(), Purpose::Run).at(0).code == Code::UnsupportedOperator);
}

// The weights are the identity, so the results are the inputs as the layer rounds them.
TEST_CASE("stored forms: hybrid layers round their inputs as LiteRT's kernels do") {
  using Reals = std::vector<double>;
  const Reals x{-51, 204, 0.7, 2.1};
  const double step = 204.0 / 127;
  const Reals symmetric_rows{-32 * step, 204, 42 * 2.1 / 127, 2.1};
  const Reals& asymmetric_rows = x;
  const Reals symmetric_whole{-32 * step, 204, 0, step}, asymmetric_whole{-51, 204, 1, 2};
  const auto check = [&](const std::string& type, const Options& options, const Shape& input, const Shape& filter,
                         const std::vector<float>& scales, const Reals& expected, bool dequantizes = false) {
    CAPTURE(type, scales, dequantizes);
    ModelBuilder net;
    const bool is_depthwise = type == "DEPTHWISE_CONV_2D";
    const double last = 1 / scales.back();
    int weights = net.constant({filter, is_depthwise ? Reals{1, last} : Reals{1, 0, 0, last}}, TensorType::Int8);
    net.tensor(weights).quantization = {
        .scale = scales, .zero_point = Shape(scales.size()), .quantized_dimension = is_depthwise ? 3 : 0};
    if (dequantizes) weights = net.op("DEQUANTIZE", {weights}, {}, {TensorType::Float32});
    const std::vector<int> operands = type == "TRANSPOSE_CONV"
                                          ? std::vector{net.indexes(input), weights, net.input(input)}
                                          : std::vector{net.input(input), weights};
    net.output(net.op(type, operands, options, {TensorType::Float32}));
    const Samples outputs = run_forward(net.model(), {{{input, x}}, {filled(input)}}, {.micro_batch = 2});
    CHECK_THAT(outputs[0][0].values, Catch::Approx(expected).margin(1e-5));
    CHECK(outputs[1][0].values == Reals(4));
  };
  const auto asymmetric = [](std::string_view table) { return Options{table, {{"asymmetric_quantize_inputs", true}}}; };
  const auto strides = [](std::string_view table) { return Options{table, {{"stride_w", 1}, {"stride_h", 1}}}; };
  const Shape image{1, 1, 2, 2}, filter{2, 1, 1, 2};
  check("FULLY_CONNECTED", {}, {1, 4}, {2, 2}, {1}, symmetric_rows);
  check("FULLY_CONNECTED", asymmetric("FullyConnectedOptions"), {2, 2}, {2, 2}, {1}, asymmetric_rows);
  check("FULLY_CONNECTED", {}, {2, 2}, {2, 2}, {1}, x, true);
  check("BATCH_MATMUL", {}, {2, 2}, {2, 2}, {1}, symmetric_rows);
  check("BATCH_MATMUL", {"BatchMatMulOptions", {{"adjoint_lhs", true}}}, {2, 2}, {2, 2}, {1},
        {-51, 2 * 51.0 / 127, 204, step});
  check("CONV_2D", strides("Conv2DOptions"), image, filter, {1, 1}, symmetric_whole);
  check("CONV_2D", strides("Conv2DOptions"), image, filter, {1, 0.5}, asymmetric_whole);
  check("DEPTHWISE_CONV_2D", strides("DepthwiseConv2DOptions"), image, {1, 1, 1, 2}, {1, 1}, asymmetric_whole);
  check("TRANSPOSE_CONV", strides("TransposeConvOptions"), image, filter, {1}, asymmetric_whole);
}

TEST_CASE("stored forms: gradients pass straight through a hybrid layer's rounding") {
  ModelBuilder net;
  const int shift = net.constant(filled({2}));
  const int weights = net.constant({{1, 2}, {1, 3}}, TensorType::Int8);
  net.tensor(weights).quantization = {.scale = {1}, .zero_point = {0}};
  net.output(net.op("FULLY_CONNECTED", {net.op("ADD", {net.input({1, 2}), shift}), weights}));
  // The inputs round to 127 and 1, which gives 130.
  const Gradients found =
      run_backward(net.model(), {{0, shift}, {0, weights}}, {{{{1, 2}, {127, 1.4}}}}, {{filled({1, 1}, 129)}});
  CHECK(found.of_tensor[0].values == std::vector{2.0, 6.0});
  CHECK(found.of_tensor[1].values == std::vector{254.0, 2.0});
}

TEST_CASE("stored forms: each call of a shared decomposition trains the weights that it passes") {
  BlockNet net;
  const auto weights = [&](double scale) {
    return net.blockwise({{2, 2}, {1, 0, 0, 1}}, TensorType::Int4, net.halves(filled({2, 1}, scale)));
  };
  const int body = net.add_subgraph([&] {
    const int x = net.input({1, 2}), passed = weights(1);
    net.tensor(passed).buffer = 0;
    net.subgraph().inputs.push_back(passed);
    net.output(net.dense(net.dense(x, passed), weights(0.5)));
  });
  int y = net.input({1, 2});
  for (const double scale : {3, 8}) {
    y = net.op("STABLEHLO_COMPOSITE", {y, weights(scale)}, {}, {.shape = Shape{1, 2}});
    net.subgraph().operators.back().options2 = {"StableHLOCompositeOptions", {{"decomposition_subgraph_index", body}}};
  }
  net.output(y);
  CHECK(run_forward(net.model(), {{{{1, 2}, {1, -2}}}})[0][0].values == std::vector{6.0, -12.0});
  const std::vector<ConstantUse> uses = find_constant_uses(net.model(), 0);
  CHECK(uses.size() == 3);
  for (const ConstantUse& use : uses) CHECK(use.is_parameter);
}

TEST_CASE("stored forms: a quantized bias that is passed to a decomposition keeps its scale") {
  ModelBuilder net;
  const auto steps = [](float scale) { return Quantization{.scale = {scale}, .zero_point = {0}}; };
  const auto scaled = [&](int tensor, float scale) {
    net.tensor(tensor).quantization = steps(scale);
    return tensor;
  };
  const OutputSpec result{TensorType::Int8, Shape{1, 1}, steps(0.25)};
  const int body = net.add_subgraph([&] {
    const int x = scaled(net.input({1, 1}, TensorType::Int8), 0.5);
    const int weights = scaled(net.constant({{1, 1}, {4}}, TensorType::Int8), 0.5);
    net.output(net.op("FULLY_CONNECTED", {x, weights, scaled(net.input({1}, TensorType::Int32), 0.25)}, {}, result));
  });
  const int x = scaled(net.input({1, 1}, TensorType::Int8), 0.5);
  net.output(net.op("STABLEHLO_COMPOSITE", {x, scaled(net.constant({{1}, {5}}, TensorType::Int32), 0.25)}, {}, result));
  net.subgraph().operators.back().options2 = {"StableHLOCompositeOptions", {{"decomposition_subgraph_index", body}}};
  CHECK(run_forward(net.model(), {{filled({1, 1}, 3)}})[0][0].values == std::vector{7.25});
  dequantize(net.model(), [](const Diagnostic& warning) { FAIL(warning.message.text()); });
  CHECK(run_forward(net.model(), {{filled({1, 1}, 3)}})[0][0].values == std::vector{7.25});
}

}  // namespace circlet::test
