#include <cmath>

#include "catch.h"
#include "compile/check_operators.h"
#include "format/metadata/metadata.h"
#include "quantize/convert/integer_ports.h"
#include "quantize/convert/to_float16.h"
#include "quantize/convert/to_float32.h"
#include "quantize/convert/to_integers.h"
#include "quantize/scheme/real_values.h"
#include "support/model_builder.h"
#include "support/random_model.h"

namespace circlet::test {
namespace {

using Types = std::vector<std::string>;
using Reasons = std::vector<std::pair<std::string, FloatReason>>;

const Warn ignore_warning = [](const Diagnostic& warning) { FAIL(warning.message.text()); };
const Options softmax_options{"SoftmaxOptions", {{"beta", 1.0}}};

// Values in -1..1 without a pattern that matters.
NdArray wavy(const Shape& shape, double phase) {
  return tabulate(shape, [&](const Shape&) { return std::sin(phase += 1.7); });
}

Samples wavy_samples(const Shape& shape) {
  Samples samples;
  for (int sample = 0; sample < 12; ++sample) samples.push_back({wavy(shape, sample * 0.55)});
  return samples;
}

// Calibrates by making every float activation an output.
IntegerSummary to_integers(Model& model, const Samples& inputs, const IntegerForm& form = {}) {
  Model watched = model;
  Subgraph& graph = watched.subgraphs[0];
  graph.outputs = graph.inputs;
  for (const Operator& op : graph.operators)
    graph.outputs.insert(graph.outputs.end(), op.outputs.begin(), op.outputs.end());
  std::vector<kernels::Extremes> seen(graph.tensors.size());
  for (const NdArrays& sample : run_forward(watched, inputs)) {
    for (std::size_t output = 0; output < sample.size(); ++output) {
      const auto [low, high] = std::ranges::minmax(sample[output].values);
      seen[graph.outputs[output]].include({static_cast<float>(low), static_cast<float>(high)});
    }
  }
  IntegerSummary summary = quantize_to_integers(model, 0, seen, ignore_warning, form);
  for (const Diagnostic& diagnostic : check_operators(model).diagnostics) FAIL(diagnostic.message.text());
  return summary;
}

// As a share of the first model's largest output.
double output_gap(const Model& first, const Model& second, const Samples& inputs) {
  const Samples expected = run_forward(first, inputs), found = run_forward(second, inputs);
  double gap = 0, largest = 0;
  for (std::size_t sample = 0; sample < inputs.size(); ++sample) {
    for (std::size_t output = 0; output < expected[sample].size(); ++output) {
      const std::vector<double>&a = expected[sample][output].values, &b = found[sample].at(output).values;
      for (std::size_t i = 0; i < a.size(); ++i) {
        if (!std::isfinite(b.at(i))) return INFINITY;
        gap = std::max(gap, std::abs(a[i] - b[i]));
        largest = std::max(largest, std::abs(a[i]));
      }
    }
  }
  return gap == 0 ? 0 : gap / largest;
}

Types operator_types(const Model& model) {
  Types types;
  for (const Operator& op : model.subgraphs[0].operators) types.push_back(model.type_of(op));
  return types;
}

Reasons reasons_in(const IntegerSummary& summary) {
  Reasons reasons;
  for (const auto& op : summary.float_operators) reasons.emplace_back(op.type, op.reason);
  return reasons;
}

const Tensor& operand_of(const Model& model, int op, int position) {
  return model.subgraphs[0].tensors[model.subgraphs[0].operators[op].inputs[position]];
}

int nearest_step(ModelBuilder& net, int tensor, float scale, Index zero_point) {
  net.tensor(tensor).quantization = Quantization{.scale = {scale}, .zero_point = {zero_point}};
  return tensor;
}

}  // namespace

TEST_CASE("random networks keep to the specification in int8, and come back as float32") {
  for (unsigned seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    const RandomModel random = random_model(seed, 6, 8);
    Model model = random.model;
    if (to_integers(model, random.inputs).integer_operators == 0) continue;
    CHECK(output_gap(random.model, model, random.inputs) < 0.1);
    dequantize(model, ignore_warning);
    CHECK(operator_types(model) == operator_types(random.model));
    CHECK(std::ranges::none_of(model.subgraphs[0].tensors, &Tensor::quantized));
    CHECK(output_gap(random.model, model, random.inputs) < 0.05);
  }
}

TEST_CASE("random networks keep to the specification in int16") {
  for (unsigned seed = 0; seed < 6; ++seed) {
    CAPTURE(seed);
    const RandomModel random = random_model(seed, 6, 8);
    Model model = random.model;
    to_integers(model, random.inputs, {Precision::Int16});
    CHECK(output_gap(random.model, model, random.inputs) < 0.02);
  }
}

TEST_CASE("int16 has symmetric activations and wide biases, and leaves in float what has no kernel") {
  ModelBuilder net;
  const int hidden =
      net.op("FULLY_CONNECTED", {net.input({1, 4}), net.constant(wavy({4, 4}, 1)), net.constant(wavy({4}, 2))});
  const int sum = net.op("ADD", {hidden, net.op("HARD_SWISH", {hidden})}, {"AddOptions", {{"pot_scale_int16", true}}});
  net.output(net.op("SOFTMAX", {sum}, softmax_options));
  Model model = net.model();
  CHECK(reasons_in(to_integers(model, wavy_samples({1, 4}), {Precision::Int16})) ==
        Reasons{{"HARD_SWISH", FloatReason::NoIntegerForm}});
  std::vector<int> versions;
  for (const Operator& op : model.subgraphs[0].operators) versions.push_back(model.operator_codes[op.code].version);
  REQUIRE(versions == std::vector{2, 7, 3, 1, 2, 3, 3, 3});
  CHECK(qparams_of(operand_of(model, 1, 0))->zero_point == 0);
  CHECK(operand_of(model, 1, 1).quantization->scale.size() == 4);
  CHECK(operand_of(model, 1, 2).type == TensorType::Int64);
  CHECK_FALSE(model.subgraphs[0].operators[5].options.flag("pot_scale_int16"));
  CHECK(qparams_of(operand_of(model, 7, 0))->scale == 0x1p-15F);
}

TEST_CASE("int4 is for the large layers, and gives a dense one a single scale") {
  ModelBuilder net;
  const int hidden = net.op("FULLY_CONNECTED", {net.input({1, 32}), net.constant(wavy({32, 32}, 1))});
  net.output(net.op("FULLY_CONNECTED", {hidden, net.constant(wavy({4, 32}, 2))}));
  Model model = net.model();
  CHECK(to_integers(model, wavy_samples({1, 32}), {Precision::Int4}).int4_layers == 1);
  CHECK(operand_of(model, 1, 1).type == TensorType::Int4);
  CHECK(operand_of(model, 1, 1).quantization->scale.size() == 1);
  CHECK(model.operator_codes[model.subgraphs[0].operators[1].code].version == 10);
  CHECK(operand_of(model, 2, 1).type == TensorType::Int8);
  CHECK(output_gap(net.model(), model, wavy_samples({1, 32})) < 0.1);
}

TEST_CASE("integer ports lose their conversions, and get some beside a float operator") {
  ModelBuilder net;
  const int hidden = net.op("FULLY_CONNECTED", {net.input({1, 4}), net.constant(wavy({4, 4}, 1))});
  net.output(net.op("FULLY_CONNECTED", {hidden, net.constant(wavy({4, 4}, 2))}));
  const std::string in = "QUANTIZE", out = "DEQUANTIZE", dense = "FULLY_CONNECTED";
  const auto [kept, type, expected] =
      GENERATE_COPY(table<int, TensorType, Types>({{-1, TensorType::Int8, {dense, dense}},
                                                   {-1, TensorType::UInt8, {in, dense, dense, in}},
                                                   {0, TensorType::Int8, {out, dense, in, dense}},
                                                   {1, TensorType::UInt8, {in, dense, out, dense, in, in}}}));
  Model model = net.model();
  IntegerSummary summary = to_integers(model, wavy_samples({1, 4}), {.kept_float = {kept == 0, kept == 1}});
  quantize_ports(model, summary, type, ignore_warning);
  REQUIRE(operator_types(model) == expected);
  REQUIRE(summary.ports.size() == 2);
  CHECK(summary.ports[0].name == net.tensor(net.subgraph().inputs[0]).name);
  CHECK(summary.ports[1].name == net.tensor(net.subgraph().outputs[0]).name);
  for (const auto& port : summary.ports) CHECK(port.type == type);
  for (const auto& op : summary.float_operators) CHECK(operand_of(model, op.index, 1).type == TensorType::Float32);
  CHECK(output_gap(net.model(), model, wavy_samples({1, 4})) < 0.03);
}

TEST_CASE("a filter gets a scale a channel, raised where its bias would overflow") {
  ModelBuilder net;
  const int filter = net.constant({{3, 1, 1, 2}, {1, -0.5, 1e-9, 0, 0, 0}});
  const Options options{"Conv2DOptions",
                        {{"stride_w", 1}, {"stride_h", 1}, {"dilation_w_factor", 1}, {"dilation_h_factor", 1}}};
  net.output(net.op("CONV_2D", {net.input({1, 2, 2, 2}), filter, net.constant({{3}, {0, 9, -1}})}, options));
  const Samples inputs = wavy_samples({1, 2, 2, 2});
  Model model = net.model();
  set_metadata(model, "min_runtime_version", Bytes(std::vector{'1', '.', '5', '.', '0', '\0'}));
  to_integers(model, inputs);

  REQUIRE(operator_types(model) == Types{"QUANTIZE", "CONV_2D", "DEQUANTIZE"});
  CHECK(model.operator_codes[model.subgraphs[0].operators[1].code].version == 3);
  CHECK(std::get<RuntimeVersion>(decode_metadata(model, model.metadata[0])).version == "1.14.0");
  const Quantization& weights = *operand_of(model, 1, 1).quantization;
  CHECK(weights.zero_point == std::vector<std::int64_t>{0, 0, 0});
  CHECK(weights.scale[0] == Approx(1.0 / 127).epsilon(0.01));
  CHECK(operand_of(model, 1, 1).name == net.tensor(filter).name);
  CHECK(operand_of(model, 1, 2).type == TensorType::Int32);
  CHECK(real_elements(model, operand_of(model, 1, 2))[1] == Approx(9));
  CHECK(output_gap(net.model(), model, inputs) < 0.01);
}

TEST_CASE("layers share int8 weights, and each gets a bias on its own scale") {
  ModelBuilder net;
  const int weights = net.constant(wavy({4, 4}, 1)), bias = net.constant(wavy({4}, 2));
  net.output(net.op("FULLY_CONNECTED", {net.op("FULLY_CONNECTED", {net.input({1, 4}), weights, bias}), weights, bias}));
  Model model = net.model();
  to_integers(model, wavy_samples({1, 4}));
  CHECK(&operand_of(model, 1, 1) == &operand_of(model, 2, 1));
  CHECK(operand_of(model, 1, 1).quantization->scale.size() == 1);
  CHECK(operand_of(model, 1, 2).quantization->scale != operand_of(model, 2, 2).quantization->scale);
  CHECK(output_gap(net.model(), model, wavy_samples({1, 4})) < 0.02);
}

TEST_CASE("a fixed range is converted where it is joined to another") {
  ModelBuilder net;
  const int hidden = net.op("FULLY_CONNECTED", {net.input({1, 4}), net.constant(wavy({4, 4}, 1))});
  net.output(net.op("CONCATENATION", {hidden, net.op("LOGISTIC", {hidden}), net.constant({{1, 1}, {5}})},
                    {"ConcatenationOptions", {{"axis", 1}}}));
  Model model = net.model();
  to_integers(model, wavy_samples({1, 4}));
  CHECK(operator_types(model) ==
        Types{"QUANTIZE", "FULLY_CONNECTED", "LOGISTIC", "QUANTIZE", "CONCATENATION", "DEQUANTIZE"});
  CHECK(output_gap(net.model(), model, wavy_samples({1, 4})) < 0.02);
}

TEST_CASE("a mask stays float, even if the calibration data masks nothing") {
  ModelBuilder net;
  const int scores = net.op("FULLY_CONNECTED", {net.input({1, 4}), net.constant(wavy({4, 4}, 1))});
  const int mask = net.op("MUL", {net.input({1, 4}), net.constant({{}, {-1e9}})});
  net.output(net.op("SOFTMAX", {net.op("ADD", {scores, mask})}, softmax_options));
  Samples unmasked = wavy_samples({1, 4}), masked = unmasked;
  for (NdArrays& sample : unmasked) sample.push_back(filled({1, 4}));
  for (NdArrays& sample : masked) sample.push_back({{1, 4}, {0, 0, 1, 1}});
  Model model = net.model();
  constexpr FloatReason huge = FloatReason::HugeValues;
  CHECK(reasons_in(to_integers(model, unmasked)) == Reasons{{"MUL", huge}, {"ADD", huge}, {"SOFTMAX", huge}});
  CHECK(output_gap(net.model(), model, masked) < 0.02);
}

TEST_CASE("a variance stays float on its way to RSQRT") {
  ModelBuilder net;
  const int x = net.input({1, 4});
  const int variance =
      net.op("MEAN", {net.op("MUL", {x, x}), net.indexes({1})}, {"ReducerOptions", {{"keep_dims", true}}});
  net.output(net.op("MUL", {x, net.op("RSQRT", {net.op("ADD", {variance, net.constant({{}, {1e-6}})})})}));
  Model model = net.model();
  constexpr FloatReason delicate = FloatReason::NeedsPrecision;
  CHECK(reasons_in(to_integers(model, wavy_samples({1, 4}))) ==
        Reasons{{"MUL", delicate}, {"MEAN", delicate}, {"ADD", delicate}, {"RSQRT", FloatReason::NoIntegerForm}});
}

TEST_CASE("sparse and float16 weights become int8 without their decoders") {
  ModelBuilder net;
  const int sparse = net.constant({{2}, {1, -2}});
  net.tensor(sparse).shape = {2, 2};
  const Sparsity::Dimension columns{true, 0, {TensorType::Int32, {0, 1, 2}}, {TensorType::Int32, {1, 0}}};
  net.tensor(sparse).sparsity = Sparsity{{0, 1}, {}, {{false, 2}, columns}};
  const int hidden = net.op("FULLY_CONNECTED", {net.input({1, 2}), net.op("DENSIFY", {sparse})});
  const int halves = net.constant(wavy({2, 2}, 1), TensorType::Float16);
  net.output(net.op("FULLY_CONNECTED", {hidden, net.op("DEQUANTIZE", {halves}, {}, {TensorType::Float32})}));
  Model model = net.model();
  to_integers(model, wavy_samples({1, 2}));
  CHECK(operator_types(model) == Types{"QUANTIZE", "FULLY_CONNECTED", "FULLY_CONNECTED", "DEQUANTIZE"});
  CHECK(output_gap(net.model(), model, wavy_samples({1, 2})) < 0.02);
}

TEST_CASE("float16 leaves what it cannot hold in float32") {
  ModelBuilder net;
  int x = net.input({1, 2});
  for (const double size : {0.3, 1e5, 1e-6}) x = net.op("FULLY_CONNECTED", {x, net.constant(filled({2, 2}, size))});
  net.output(net.op("ADD", {x, net.constant({{}, {1e-3}})}));
  Model model = net.model();
  const Float16Summary summary = quantize_to_float16(model, ignore_warning);
  CHECK(summary.float16_constants == 1);
  REQUIRE(summary.float32_constants.size() == 2);
  CHECK(summary.float32_constants[0].reason == Float32Reason::Overflows);
  CHECK(summary.float32_constants[1].reason == Float32Reason::Underflows);
  CHECK(operand_of(model, 0, 0).type == TensorType::Float16);
  CHECK(output_gap(net.model(), model, wavy_samples({1, 2})) < 1e-3);
}

TEST_CASE("dequantizing restores the clamp that an output's range stood for") {
  const auto [scale, zero_point, activation] =
      GENERATE(table<float, Index, Index>({{6.0F / 255, 0, 3}, {0.05F, 0, 1}, {0.1F, 128, 0}}));
  ModelBuilder net;
  const int x = nearest_step(net, net.input({1, 1}, TensorType::UInt8), 0.01F, 128);
  const int weights = nearest_step(net, net.constant({{1, 1}, {200}}, TensorType::UInt8), 0.1F, 100);
  const int bias = net.constant({{1}, {500}}, TensorType::Int32);  // whose scale is implied
  net.output(nearest_step(net, net.op("FULLY_CONNECTED", {x, weights, bias}), scale, zero_point));
  Model model = net.model();
  const Float32Summary summary = dequantize(model, ignore_warning);
  CHECK(model.subgraphs[0].operators[0].options.integer("fused_activation_function") == activation);
  CHECK(summary.changed_ports.size() == 2);
  CHECK(output_gap(net.model(), model, wavy_samples({1, 1})) < 0.02);
}

TEST_CASE("hybrid weights of any width dequantize to their real values") {
  const TensorType type = GENERATE(TensorType::Int4, TensorType::Int8, TensorType::Int16);
  ModelBuilder net;
  const int weights = net.constant({{2, 2}, {7, -7, 1, 2}}, type);
  net.tensor(weights).quantization = Quantization{.scale = {0.5F, 2}, .zero_point = {0, 0}};
  net.output(net.op("FULLY_CONNECTED", {net.input({1, 2}), weights}));
  CHECK(dequantize(net.model(), ignore_warning).changed_ports.empty());
  CHECK(operand_of(net.model(), 0, 1).type == TensorType::Float32);
  CHECK(real_elements(net.model(), operand_of(net.model(), 0, 1)) == std::vector<float>{3.5, -3.5, 2, 4});
}

TEST_CASE("an output that only conversions made is copied from the input") {
  ModelBuilder net;
  const int codes =
      nearest_step(net, net.op("QUANTIZE", {net.input({1, 2})}, {}, {TensorType::Int8, Shape{1, 2}}), 0.01F, 0);
  net.output(net.op("DEQUANTIZE", {codes}, {}, {TensorType::Float32}));
  Model model = net.model();
  dequantize(model, ignore_warning);
  CHECK(operator_types(model) == Types{"CAST"});
  CHECK(output_gap(net.model(), model, wavy_samples({1, 2})) < 0.01);
}

TEST_CASE("an unknown custom operator on codes is not dequantized") {
  ModelBuilder net;
  net.output(net.op("CUSTOM", {nearest_step(net, net.input({1}, TensorType::Int8), 1, 0)}));
  CHECK_THROWS_WITH(dequantize(net.model(), ignore_warning), Catch::Matchers::StartsWith("operator 0 (CUSTOM"));
}

}  // namespace circlet::test
