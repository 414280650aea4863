#include "quantize/simulate/shared_weights.h"

#include "catch.h"
#include "compile/write_back.h"
#include "edit/set_constants.h"
#include "quantize/scheme/block_scales.h"
#include "quantize/scheme/real_values.h"
#include "quantize/simulate/layer_biases.h"
#include "quantize/simulate/normalize.h"
#include "select/decoder_ties.h"
#include "select/split_constants.h"
#include "support/model_builder.h"
#include "support/run_model.h"

namespace circlet::test {
namespace {

using enum TensorType;

struct SharingNet : ModelBuilder {
  // Converters give equal constants one buffer.
  int merged(const NdArray& array, TensorType type = Float32) {
    const int index = constant(array, type);
    tensor(index).buffer = buffers.try_emplace(array.values, tensor(index).buffer).first->second;
    return index;
  }

  int dense(int from, const std::vector<double>& weights) {
    return op("FULLY_CONNECTED", {from, merged({{2, 2}, weights}), merged({{2}, {0, 0}})});
  }

  void int8_dense(float input_scale, float output_scale) {
    const int x = input({1, 2}, Int8), weights = merged({{2, 2}, {127, 0, 0, 50}}, Int8);
    tensor(x).quantization = {.scale = {input_scale}, .zero_point = {0}};
    tensor(weights).quantization = {.scale = {0.01F}, .zero_point = {0}};
    const int bias = merged({{2}, {1 / (0.01 * input_scale), 0}}, Int32);
    output(op("FULLY_CONNECTED", {x, weights, bias}, {},
              {{}, Shape{1, 2}, Quantization{.scale = {output_scale}, .zero_point = {0}}}));
  }

  // Weights of 2 x 2 with float activations: float, with a scale a row, or with a block a row.
  int weights_of(TensorType type) {
    const int weights = merged({{2, 2}, {1, 2, 3, 7}}, type);
    if (type == Int8) tensor(weights).quantization = {.scale = {0.5F, 0.25F}, .zero_point = {0, 0}};
    if (type != Int4) return weights;
    const Index scales = merged({{2, 1}, {0.5, 0.25}}, Float16);
    tensor(weights).quantization = {
        .details = {"BlockwiseQuantization",
                    {{"scales", scales}, {"zero_points", Index{-1}}, {"block_size", Index{2}}}}};
    return weights;
  }

  void two_layers_of(int first, int second) {
    output(op("FULLY_CONNECTED", {op("FULLY_CONNECTED", {input({1, 2}), first, -1}), second, -1}));
  }

  void add_signature(const std::function<void()>& build) {
    const auto index = static_cast<std::uint32_t>(add_subgraph(build));
    model().signatures.push_back({"signature" + std::to_string(index), index});
  }

  // As if training had left 1, 2, ... times `factor` in each parameter, and another factor for the next.
  Model trained(bool tie = false, const std::vector<float>& spans = {}) {
    normalize_quantization(model());
    Model split = model();
    std::vector<ConstantUse> uses = find_constant_uses(split, 0);
    std::erase_if(uses, [](const ConstantUse& use) { return !use.is_parameter; });
    const std::vector<TensorRef> parameters = split_constants(split, uses, tie);
    return with_new_values(split, uses, parameters, spans);
  }

  Model trained_as_decoder(const Selection& selection = {}) {
    Model split = model();
    const std::vector<ConstantUse> uses = select_decoder_uses(split, 0, find_constant_uses(split, 0), selection);
    const std::vector<TensorRef> parameters = split_decoder_constants(split, uses, selection.tie_shared_constants);
    return with_new_values(split, uses, parameters, {});
  }

  Model with_new_values(Model& split, const std::vector<ConstantUse>& uses, const std::vector<TensorRef>& parameters,
                        const std::vector<float>& spans) {
    Forward forward = lower(split, main_entry(split), parameters);
    forward.sharers = find_sharers(model(), split, 0, uses, forward.scales);
    std::map<NodeId, std::vector<float>> values{{forward.spans, spans}};
    for (const Parameter& parameter : forward.parameters) {
      const auto factor = static_cast<Index>(values.size());
      for (Index i = 1; i <= forward.graph[parameter.variable].count(); ++i) {
        values[parameter.variable].push_back(static_cast<float>(i * factor));
      }
    }
    return written_back(split, forward, [&](NodeId id) { return std::span<const float>(values.at(id)); });
  }

  std::map<std::vector<double>, std::uint32_t> buffers;
};

std::vector<double> result_of(Model model, int subgraph) {
  std::swap(model.subgraphs[0], model.subgraphs[subgraph]);
  return run_forward(model, {{{{1, 2}, {1, -2}}}})[0][0].values;
}

const Tensor& layer_operand(const Model& model, int subgraph, int op, int position) {
  return model.subgraphs[subgraph].tensors[model.subgraphs[subgraph].operators[op].inputs[position]];
}

std::size_t buffer_bytes_of(const Model& model) {
  std::size_t bytes = 0;
  for (const Buffer& buffer : model.buffers) bytes += buffer.data.size();
  return bytes;
}

}  // namespace

TEST_CASE("signatures get the weights that they share, and keep those that were equal by chance") {
  SharingNet net;
  const auto two_layers = [&] { net.output(net.dense(net.dense(net.input({1, 2}), {1, 2, 3, 4}), {5, 6, 7, 8})); };
  two_layers();
  net.add_signature(two_layers);
  net.add_signature([&] { net.output(net.dense(net.input({1, 2}), {1, 2, 3, 4})); });
  net.add_signature([&] { net.output(net.dense(net.input({1, 2}), {9, 8, 7, 6})); });
  const Model trained = net.trained();
  CHECK(result_of(trained, 0) != result_of(net.model(), 0));
  CHECK(result_of(trained, 1) == result_of(trained, 0));
  CHECK(result_of(trained, 2) == std::vector{-1.0, -1.0});
  CHECK(result_of(trained, 3) == result_of(net.model(), 3));
  CHECK(layer_operand(trained, 1, 1, 1).buffer == layer_operand(trained, 0, 1, 1).buffer);
}

TEST_CASE("quantized signatures get shared weights, with a bias and a range to match") {
  SharingNet net;
  net.int8_dense(0.5F, 0.01F);
  net.add_signature([&] { net.int8_dense(0.5F, 0.01F); });
  net.add_signature([&] { net.int8_dense(0.25F, 0.02F); });
  const Model trained = net.trained(false, {-4, 4});
  for (const int subgraph : {0, 1, 2}) {
    CHECK_THAT(result_of(trained, subgraph), Catch::Matchers::Approx(std::vector{-1.0, -1.0}).margin(0.08));
    CHECK(layer_operand(trained, subgraph, 0, 1).buffer == layer_operand(trained, 0, 0, 1).buffer);
    CHECK(qparams_of(trained.subgraphs[subgraph].tensors.back())->span().high > 3.9);
  }
}

TEST_CASE("a signature cannot follow weights that come apart, unless they are tied") {
  SharingNet net;
  const int weights = net.merged({{2, 2}, {1, 2, 3, 5}});
  net.output(net.op("FULLY_CONNECTED", {net.op("FULLY_CONNECTED", {net.input({1, 2}), weights, -1}), weights, -1}));
  net.add_signature([&] { net.output(net.dense(net.input({1, 2}), {1, 2, 3, 5})); });
  CHECK_THROWS_WITH(net.trained(), Catch::Matchers::Contains("shared_constants tie"));
  CHECK(result_of(net.trained(true), 1) == std::vector{-3.0, -5.0});
}

TEST_CASE("a decoder's tied weights stay one, as one tensor or as two over a buffer") {
  const TensorType type = GENERATE(Float32, Int8, Int4);
  const bool is_one_tensor = GENERATE(true, false);
  SharingNet net;
  const auto tied_layers = [&] {
    const int table = net.weights_of(type);
    net.two_layers_of(table, is_one_tensor ? table : net.weights_of(type));
  };
  tied_layers();
  net.add_signature(tied_layers);
  const Model trained = net.trained_as_decoder({.train_last = 1});
  CHECK_THAT(result_of(trained, 0),
             Catch::Matchers::Approx(std::vector{-13.0, -29.0}).epsilon(type == Int4 ? 0.15 : 0.02));
  CHECK(result_of(trained, 1) == result_of(trained, 0));
  CHECK(buffer_bytes_of(trained) == buffer_bytes_of(net.model()));
  for (const int s : {0, 1}) CHECK(trained.subgraphs[s].tensors.size() == net.model().subgraphs[s].tensors.size());
}

TEST_CASE("a decoder's merged scales train apart, and a shorter signature follows each") {
  SharingNet net;
  const auto residual_layers = [&](int count) {
    const int ones = net.merged({{2}, {1, 1}});
    int x = net.dense(net.input({1, 2}), {1, 2, 3, 4});
    for (int layer = 0; layer < count; ++layer) {
      x = net.op("ADD", {x, net.dense(net.op("MUL", {x, ones}), {5, 6, 7, 8.0 + layer})});
    }
    net.output(x);
  };
  residual_layers(3);
  net.add_signature([&] { residual_layers(2); });
  const auto scale_buffer = [](const Model& model, int subgraph, int layer) {
    return layer_operand(model, subgraph, 1 + 3 * layer, 1).buffer;
  };
  const Model apart = net.trained_as_decoder();
  CHECK(scale_buffer(apart, 0, 0) != scale_buffer(apart, 0, 1));
  for (const int layer : {0, 1}) CHECK(scale_buffer(apart, 1, layer) == scale_buffer(apart, 0, layer));
  const Model tied = net.trained_as_decoder({.tie_shared_constants = true});
  CHECK(scale_buffer(tied, 1, 1) == scale_buffer(tied, 0, 0));
}

TEST_CASE("a constant is set in every signature, with its scales, at no cost in size") {
  const TensorType type = GENERATE(Int8, Int4);
  SharingNet net;
  const int weights = net.weights_of(type);
  net.two_layers_of(weights, weights);
  net.add_signature([&] { net.two_layers_of(net.weights_of(type), net.weights_of(type)); });
  Tensor changed = with_block_scales(net.model(), net.subgraph(), net.tensor(weights));
  const std::vector<QuantParams> qparams_list{{1, 0, code_range(type)}, {2, 0, code_range(type)}};
  set_qparams(changed, qparams_list);
  Model model = net.model();
  const NewConstant constant{{0, weights}, encode_quantized(changed, std::vector<float>{1, 0, 0, 4}), qparams_list};
  set_constants(model, 0, {&constant, 1});
  CHECK_THAT(result_of(model, 0), Catch::Matchers::Approx(std::vector{1.0, -32.0}).margin(0.01));
  CHECK(result_of(model, 1) == result_of(model, 0));
  CHECK(buffer_bytes_of(model) == buffer_bytes_of(net.model()));
}

TEST_CASE("float weights behind QUANTIZE or FAKE_QUANT train, and go on being rounded") {
  for (const int scales : {0, 1, 2}) {
    SharingNet net;
    const int stored = net.constant({{2, 2}, {0.4, 0, 0, 500}});
    const Quantization qparams_list{.scale = std::vector(scales, 1.0F), .zero_point = Shape(scales, 0)};
    const int weights =
        scales == 0 ? net.op("FAKE_QUANT", {stored},
                             {"FakeQuantOptions", {{"min", -128.0}, {"max", 127.0}, {"num_bits", Index{8}}}})
                    : net.op("DEQUANTIZE", {net.op("QUANTIZE", {stored}, {}, {Int8, Shape{2, 2}, qparams_list})}, {},
                             {Float32});
    net.output(net.op("FULLY_CONNECTED", {net.input({1, 2}), weights, -1}));
    CHECK(result_of(net.model(), 0) == std::vector{0.0, -254.0});
    const Gradients found = run_backward(net.model(), {{0, stored}}, {{{{1, 2}, {1, -2}}}}, {{filled({1, 2}, 1)}});
    CHECK(found.of_tensor[0].values[0] == Approx(-1));
    const Model trained = net.trained();
    CHECK(real_elements(trained, trained.subgraphs[0].tensors[stored]) == std::vector<float>{1, 2, 3, 4});
    CHECK(result_of(trained, 0) == std::vector{-3.0, -5.0});
  }
}

TEST_CASE("weights that have not moved keep loose scales and the lowest code, and a bias its large codes") {
  SharingNet net;
  net.int8_dense(0.5F, 0.01F);
  const std::vector<int> operands = net.subgraph().operators[0].inputs;
  net.tensor(operands[1]).buffer = net.tensor(net.constant({{2, 2}, {-128, 3, 0, 5}}, Int8)).buffer;
  net.tensor(operands[1]).quantization = {.scale = {0.01F, 0.03F}, .zero_point = {0, 0}};
  net.tensor(operands[2]).buffer = net.tensor(net.constant({{2}, {2147483001, -123456789}}, Int32)).buffer;
  normalize_quantization(net.model());
  const Forward forward = lower(net.model(), main_entry(net.model()), {{{0, operands[1]}, {0, operands[2]}}});
  std::map<NodeId, std::vector<float>> values{{forward.spans, {-1.28F, 1.27F}}};
  for (const Parameter& parameter : forward.parameters) {
    values[parameter.variable] = real_elements(net.model(), net.tensor(parameter.tensor.tensor));
  }
  const Model written =
      written_back(net.model(), forward, [&](NodeId id) { return std::span<const float>(values.at(id)); });
  for (const int position : {1, 2}) {
    const Tensor &before = net.tensor(operands[position]), &after = layer_operand(written, 0, 0, position);
    CHECK(after.quantization->scale == before.quantization->scale);
    CHECK(std::ranges::equal(written.data_of(after).span(), net.model().data_of(before).span()));
  }
}

}  // namespace circlet::test
