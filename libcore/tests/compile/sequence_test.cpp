// A decoder's whole sequence against its `decode`, run a token at a time.
#include <algorithm>
#include <cmath>

#include "backends/cpu/cpu_backend.h"
#include "catch.h"
#include "format/flatbuffer/model_file.h"
#include "graph/primitive.h"
#include "primitives/exchange.h"
#include "quantize/convert/to_float32.h"
#include "select/decoder.h"
#include "support/model_builder.h"
#include "support/run_model.h"
#include "support/tiny_decoder.h"

namespace circlet::test {
namespace {

using DecoderMask = TinyDecoder::Mask;
using HeadSharing = TinyDecoder::Sharing;

const TinyDecoder decoder_forms[] = {
    {},
    {.mask = DecoderMask::Bool, .writes_in_composite = true},
    {.layers = 1, .mask = DecoderMask::FromPosition, .has_places_first = true},
    {.layers = 1, .sharing = HeadSharing::BroadcastsKeys, .has_places_first = true},
    {.layers = 1, .sharing = HeadSharing::BroadcastsKeys, .window = 3},
    {.layers = 1, .sharing = HeadSharing::GathersKeys},
    {.layers = 1, .spells_softmax_out = true, .window = 5},
};

NdArray some_tokens(Index count) {
  return tabulate({1, count}, [](const Shape& at) { return (at[1] * at[1] + 3) % TinyDecoder::vocabulary; });
}

std::vector<double> logits_step_by_step(const Model& model, const NdArray& tokens) {
  const Decoder decoder = find_decoder(model).value();
  NdArrays inputs;
  for (const Port& port : decoder.entry.inputs) inputs.push_back(filled(port.shape));
  Model step = model;
  std::swap(step.subgraphs[0], step.subgraphs[decoder.entry.subgraph]);
  step.signatures.clear();
  std::vector<double> logits;
  for (Index position = 0; position < tokens.shape[1]; ++position) {
    inputs[decoder.tokens_input].values = {tokens[{0, position}]};
    inputs[decoder.positions_input.value()].values = {static_cast<double>(position)};
    for (const int mask : decoder.mask_inputs) {
      const bool is_bool = decoder.entry.inputs[mask].type == TensorType::Bool;
      std::ranges::fill(inputs[mask].values, is_bool ? 0 : -1e30);
      std::fill_n(inputs[mask].values.begin(), position + 1, is_bool ? 1 : 0);
    }
    const NdArrays outputs = run_forward(step, {inputs})[0];
    for (const Decoder::Cache& cache : decoder.caches) inputs[cache.input] = outputs[cache.output];
    const std::vector<double>& row = outputs[decoder.logits_output].values;
    logits.insert(logits.end(), row.begin(), row.end());
  }
  return logits;
}

void check_against_steps(const Model& model, const Model& stepped, Index positions) {
  const NdArray tokens = some_tokens(positions);
  const std::vector<double> expected = logits_step_by_step(stepped, tokens);
  const Samples outputs = run_forward(model, {{tokens}, {tokens}}, {.micro_batch = 2});
  for (const NdArrays& sample : outputs) {
    REQUIRE(sample[0].values.size() == expected.size());
    double worst = 0;
    for (std::size_t i = 0; i < expected.size(); ++i) worst += std::abs(sample[0].values[i] - expected[i]);
    CHECK(worst / static_cast<double>(expected.size()) < 1e-5);
  }
}

Program sequence_program(const Model& model, Index positions) {
  Forward forward = lower(model, sequence_entry(find_decoder(model).value(), positions));
  emit_output(forward.graph.value(forward.outputs[0]), 0);
  return make_program(std::move(forward.graph), cpu::plan_target());
}

template <class P>
Index count_in(const Program& program) {
  return std::ranges::count_if(program.order, [&](NodeId id) { return program.graph[id].as<P>() != nullptr; });
}

std::string refusal_of(const Model& model) try {
  sequence_program(model, 4);
  return "none";
} catch (const Error& error) {
  return error.code() == Code::NoDecoder ? error.what() : "another";
}

// The slope of the loss along a direction through all the weights, by the gradients and by differences.
void check_gradients(const TinyDecoder& form, Index positions) {
  const Model model = form.build();
  std::vector<TensorRef> trained;
  for (const ConstantUse& use : find_constant_uses(model, 0)) {
    const TensorRef ref = use.stored();
    if (use.is_parameter && std::ranges::count(trained, ref) == 0) trained.push_back(ref);
  }
  const Samples inputs{{some_tokens(positions)}}, targets{{filled({1, positions, TinyDecoder::vocabulary}, 0.5)}};
  const Gradients gradients = run_backward(model, trained, inputs, targets);
  double slope = 0;
  for (const NdArray& gradient : gradients.of_tensor) {
    for (const double value : gradient.values) slope += std::abs(value);
  }
  const auto loss_at = [&](double step) {
    Model moved = model;
    for (std::size_t i = 0; i < trained.size(); ++i) {
      const Tensor& tensor = model.subgraphs[trained[i].subgraph].tensors[trained[i].tensor];
      std::vector<float> values(element_count(tensor.shape));
      decode(tensor.type, model.data_of(tensor).data(), std::span(values));
      for (std::size_t k = 0; k < values.size(); ++k) {
        values[k] += static_cast<float>(step * std::copysign(1.0, gradients.of_tensor[i].values.at(k)));
      }
      moved.buffers[tensor.buffer].data = Bytes(std::move(values));
    }
    double sum = 0;
    const NdArray logits = run_forward(moved, inputs)[0][0];
    for (const double logit : logits.values) sum += (logit - 0.5) * (logit - 0.5);
    return sum / static_cast<double>(logits.values.size());
  };
  constexpr double step = 1e-4;
  CHECK(std::abs((loss_at(step) - loss_at(-step)) / (2 * step) / slope - 1) < 5e-3);
}

// Tokens in, and a score for each token of the table out, with this added to its attention's scores.
Model plain_model(const NdArray& mask) {
  ModelBuilder net;
  const int tokens = net.input({1, 4}, TensorType::Int32);
  const int table = net.constant(tabulate({6, 3}, [](const Shape& at) { return std::sin(at[0] * 3 + at[1]); }));
  const int x = net.op("GATHER", {table, tokens});
  const int scores = net.op("BATCH_MATMUL", {x, x}, {"BatchMatMulOptions", {{"adjoint_rhs", 1}}});
  const int weights =
      net.op("SOFTMAX", {net.op("ADD", {scores, net.constant(mask)})}, {"SoftmaxOptions", {{"beta", 1.0}}});
  net.output(net.op("FULLY_CONNECTED", {net.op("BATCH_MATMUL", {weights, x}), table, -1},
                    {"FullyConnectedOptions", {{"keep_num_dims", 1}}}));
  return net.model();
}

}  // namespace

TEST_CASE("sequence: a decoder is known by its operators") {
  const Decoder decoder = find_decoder(TinyDecoder{.writes_in_composite = true}.build()).value();
  CHECK(decoder.context == 24);
  CHECK(decoder.vocabulary == TinyDecoder::vocabulary);
  CHECK(decoder.tokens_input == 0);
  CHECK(decoder.positions_input == 1);
  CHECK(decoder.mask_inputs == std::vector{2});
  CHECK(decoder.logits_output == 4);
  REQUIRE(decoder.caches.size() == 4);
  CHECK(Shape{decoder.caches[2].input, decoder.caches[2].output, decoder.caches[2].axis} == Shape{6, 2, 2});
  CHECK(decoder.caches[3].axis == 3);
}

TEST_CASE("sequence: without a cache, only a causal mask makes a decoder") {
  const Model causal = plain_model(tabulate({4, 4}, [](const Shape& at) { return at[1] > at[0] ? -1e9 : 0; }));
  const Decoder decoder = find_decoder(causal).value();
  CHECK(sequence_entry(decoder, 2).outputs[0].shape == Shape{1, 4, 6});
  CHECK(sequence_program(causal, 4).size() > 0);
  CHECK_FALSE(find_decoder(plain_model(filled({4, 4}))));
  CHECK_FALSE(find_decoder(plain_model(tabulate({4, 4}, [](const Shape& at) { return at[1] < at[0] ? -1e9 : 0; }))));
  CHECK_FALSE(find_decoder(read_model(CIRCLET_TESTDATA "/two_heads.tflite")));
}

TEST_CASE("sequence: each form gives the logits of its steps") {
  const int form = GENERATE(range(0, static_cast<int>(std::size(decoder_forms))));
  CAPTURE(form);
  const Model model = decoder_forms[form].build();
  for (const Index positions : {1, 13}) check_against_steps(model, model, positions);
}

TEST_CASE("sequence: it may fill the cache, and no more") {
  const Model model = TinyDecoder{.places = 4, .layers = 1}.build();
  check_against_steps(model, model, 4);
  CHECK_THROWS_WITH(sequence_program(model, 5), "the decoder takes at most 4 tokens, not 5");
}

TEST_CASE("sequence: an exported int8 file computes what its weights do in floats") {
  const Model model = read_model(CIRCLET_TESTDATA "/decoder.tflite");
  Model floats = model;
  dequantize(floats, ignore_warning);
  check_against_steps(model, floats, 12);
}

TEST_CASE("sequence: gradients are the slopes of the loss") {
  const int form = GENERATE(range(0, static_cast<int>(std::size(decoder_forms))));
  CAPTURE(form);
  check_gradients(decoder_forms[form], 7);
}

TEST_CASE("sequence: so they are where attention is fused") { check_gradients({.places = 200, .layers = 1}, 182); }

TEST_CASE("sequence: formulas are fused, each layer is one product, and nothing is as long as the cache") {
  TinyDecoder form = decoder_forms[GENERATE(0, 1, 2, 3, 4)];
  form.places = 4096;
  const Program program = sequence_program(form.build(), 16);
  CHECK(count_in<prim::Attention>(program) == form.layers);
  CHECK(count_in<prim::Normalize>(program) == 2 * form.layers + 1);
  CHECK(count_in<prim::MatMul>(program) == 6 * form.layers + 1);
  for (const NodeId id : program.order) {
    const Node& node = program.graph[id];
    if (node.as<prim::Constant>() == nullptr) CHECK(node.count() <= 512);
    if (const auto* product = node.as<prim::MatMul>()) CHECK(product->m.extent == 16);
    if (const auto* unary = node.as<prim::Unary>(); unary != nullptr && node.per_sample()) {
      CHECK(unary->function.function != kernels::Unary::Logistic);
      CHECK(unary->function.function != kernels::Unary::Sin);
    }
  }
}

TEST_CASE("sequence: what cannot be recovered is refused by name") {
  using Catch::Matchers::Contains;
  CHECK_THAT(refusal_of(TinyDecoder{.mask = DecoderMask::None}.build()), Contains("(SOFTMAX)") && Contains("no mask"));
  CHECK_THAT(refusal_of(TinyDecoder{.mask = DecoderMask::AddedBool}.build()), Contains("added as 0 or 1"));

  Model model = TinyDecoder{.layers = 1}.build();
  Subgraph& step = model.subgraphs[0];
  const auto first = [&](std::string_view type) -> Operator& {
    return *std::ranges::find(step.operators, type, [&](const Operator& op) { return model.type_of(op); });
  };
  SECTION("an old cache is read") {
    first("BATCH_MATMUL").inputs[1] = first("DYNAMIC_UPDATE_SLICE").inputs[0];
    CHECK_THAT(refusal_of(model), Contains("(BATCH_MATMUL)") && Contains("before the token's own place"));
  }
  SECTION("a second mask has a window of its own") {
    step.inputs.push_back(static_cast<int>(step.tensors.size()));
    step.tensors.push_back({.shape = {1, 1, 1, 24}});
    CHECK_THAT(refusal_of(model), Contains("second mask"));
  }
  SECTION("a token goes to another place") {
    Operator& write = first("DYNAMIC_UPDATE_SLICE");
    std::ranges::reverse(std::ranges::find(step.operators, std::vector{write.inputs[2]}, &Operator::outputs)->inputs);
    CHECK_THAT(refusal_of(model), Contains("(DYNAMIC_UPDATE_SLICE)"));
  }
  SECTION("an input is of no known kind") {
    step.inputs.push_back(static_cast<int>(step.tensors.size()));
    step.tensors.push_back({.name = "encoded", .shape = {1, 1, 16}});
    CHECK(refusal_of(model) == "none");
    first("ADD").inputs[1] = step.inputs.back();
    CHECK_THAT(refusal_of(model), Contains("'encoded'"));
    CHECK_FALSE(find_supported_decoder(model));
  }
}

}  // namespace circlet::test
