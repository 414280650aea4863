#include "catch.h"
#include "compile/runnable.h"
#include "edit/cut_model.h"
#include "jobs/inspect/describe_backward.h"
#include "jobs/session/prepare.h"
#include "model/structure.h"
#include "select/selection.h"
#include "select/split_constants.h"
#include "support/model_builder.h"
#include "support/run_model.h"

namespace circlet::test {
namespace {

using Keys = std::vector<std::pair<int, int>>;  // operator and input position

Keys selected(const Model& model, const Selection& selection) {
  Keys keys;
  for (const ConstantUse& use : select_uses(model, 0, find_constant_uses(model, 0), selection)) {
    keys.emplace_back(use.op, use.position);
  }
  return keys;
}

std::vector<TensorRef> split(Model& model, const Selection& selection) {
  return split_constants(model, select_uses(model, 0, find_constant_uses(model, 0), selection),
                         selection.tie_shared_constants);
}

std::vector<Code> warnings_of(const std::function<void(const Warn&)>& job) {
  std::vector<Code> codes;
  job([&](const Diagnostic& warning) { codes.push_back(warning.code); });
  return codes;
}

// 0: x * scale; 1: dense; 2: + offset; 3: * 2; 4: dense, with the first one's bias.
Model two_layers() {
  ModelBuilder net;
  const int scale = net.constant(filled({2}, 3));
  net.tensor(scale).name = "preprocess/scale";
  const int bias = net.constant(filled({2}));
  int x = net.op("MUL", {net.input({1, 2}), scale});
  x = net.op("FULLY_CONNECTED", {x, net.constant(filled({2, 2}, 1)), bias});
  x = net.op("MUL", {net.op("ADD", {net.constant(filled({1, 2}, 1)), x}), net.constant({{}, {2}})});
  net.output(net.op("FULLY_CONNECTED", {x, net.constant(filled({2, 2}, 1)), bias}));
  return net.model();
}

TEST_CASE("selectors pick among the rule's parameters") {
  const Model model = two_layers();
  CHECK(selected(model, {}) == Keys{{1, 1}, {1, 2}, {2, 0}, {4, 1}, {4, 2}});
  CHECK(selected(model, {.train = {"2-4"}, .freeze = {"FULLY_CONNECTED"}}) == Keys{{2, 0}});
  CHECK(selected(model, {.train_last = 2}) == Keys{{2, 0}, {4, 1}, {4, 2}});
  CHECK(selected(model, {.train = {"preprocess/*"}}) == Keys{{0, 1}});
  CHECK(selected(model, {.train = {"4"}, .tie_shared_constants = true}) == Keys{{1, 2}, {4, 1}, {4, 2}});
  CHECK_THROWS_AS(selected(model, {.train = {"3"}}), Error);
  CHECK_THROWS_WITH(selected(model, {.train = {"MUL"}}),
                    "train 'MUL' matches no parameter: the constant tensor 0 ('preprocess/scale') [2] stays frozen "
                    "unless train gives its name");
  CHECK_THROWS_WITH(selected(model, {.train = {"9"}}), "train '9' matches no parameter");
  CHECK_THROWS_AS(selected(model, {.freeze = {"*"}}), Error);
}

TEST_CASE("a shared constant is copied for each trained use that cannot have it alone") {
  const std::size_t tensors = two_layers().subgraphs[0].tensors.size();
  const auto biases = [](const Selection& selection) {
    Model model = two_layers();
    split(model, selection);
    return std::pair<std::size_t, std::size_t>(model.subgraphs[0].operators[1].inputs[2],
                                               model.subgraphs[0].operators[4].inputs[2]);
  };
  using Pair = std::pair<std::size_t, std::size_t>;
  CHECK(biases({}) == Pair{1, tensors});
  CHECK(biases({.train = {"1"}}) == Pair{tensors, 1});
  CHECK(biases({.tie_shared_constants = true}) == Pair{1, 1});
}

TEST_CASE("a float16 constant trains through its DEQUANTIZE, and its copy is float32") {
  ModelBuilder net;
  const int stored = net.constant({{2, 2}, {1, 2, 3, 4}}, TensorType::Float16);
  const int weights = net.op("DEQUANTIZE", {stored}, {}, {TensorType::Float32});
  net.output(net.op("FULLY_CONNECTED", {net.op("FULLY_CONNECTED", {net.input({1, 2}), weights}), weights}));
  const Samples x{{{{1, 2}, {1, -1}}}};
  const NdArray before = run_forward(net.model(), x)[0][0];
  const std::vector<TensorRef> parameters = split(net.model(), {});
  REQUIRE(parameters.size() == 2);
  CHECK(parameters[0].tensor == stored);
  CHECK(net.tensor(parameters[1].tensor).type == TensorType::Float32);
  CHECK(run_forward(net.model(), x)[0][0].values == before.values);
}

TEST_CASE("a block-sparse constant runs dense, and only its nonzero values get a gradient") {
  // [[0,0,1,0],[2,3,0,0]] in blocks of 1x2.
  ModelBuilder net;
  const int stored = net.constant({{4}, {1, 0, 2, 3}});
  net.tensor(stored).shape = {2, 4};
  const Sparsity::Dimension blocks{true, 0, {TensorType::Int32, {0, 1, 2}}, {TensorType::Int32, {1, 0}}};
  net.tensor(stored).sparsity = Sparsity{{0, 1, 2}, {1}, {{false, 2}, blocks, {false, 2}}};
  net.output(net.op("FULLY_CONNECTED", {net.input({1, 4}), net.op("DENSIFY", {stored})}));
  const Samples x{{{{1, 4}, {1, 2, 3, 4}}}};
  CHECK(run_forward(net.model(), x)[0][0].values == std::vector<double>{3, 8});
  // The mean squared error against zero has the gradient y x^T.
  const NdArray gradient = run_backward(net.model(), split(net.model(), {}), x, {{filled({1, 2})}}).of_tensor[0];
  const std::vector<double> expected{9, 0, 8, 16};
  REQUIRE(gradient.values.size() == expected.size());
  for (std::size_t i = 0; i < expected.size(); ++i) CHECK(gradient.values[i] == Approx(expected[i]).margin(1e-4));
}

TEST_CASE("an operator that cuts a parameter off from the loss is named") {
  ModelBuilder net;
  const int hidden = net.op("FULLY_CONNECTED", {net.input({1, 2}), net.constant(filled({2, 2}, 1))});
  net.output(net.op("FULLY_CONNECTED", {net.op("FLOOR", {hidden}), net.constant(filled({2, 2}, 1))}));
  std::string message;
  const auto pass =
      describe_backward(net.model(), {}, [&](const Diagnostic& warning) { message += warning.message.text(); });
  CHECK(pass.operators.size() == 1);
  CHECK(std::ranges::count_if(pass.stops, [](const GradientStop& stop) {
          return stop.place.op == 1 && stop.reason.id == "no-gradient";
        }) == 1);
  CHECK(message.starts_with("tensor 1"));
  CHECK(message.ends_with("operator 1 (FLOOR) has no gradient"));
}

TEST_CASE("an inner tensor acts as the output, and a cut drops what follows it") {
  ModelBuilder net;
  const int embedding = net.op("TANH", {net.input({1, 2})});
  net.tensor(embedding).name = "embedding";
  net.output(
      net.op("HASHTABLE_FIND", {embedding, net.input({1}), net.constant(filled({64}))}, {}, {.shape = Shape{1}}));
  net.model().metadata.push_back({"ONE_op_table", 0});
  CHECK_THROWS_AS(require_runnable(net.model(), main_entry(net.model())), Error);
  CHECK_THROWS_AS(choose_entry(net.model(), {.outputs = {"embeding"}}), Error);

  const EntryRequest request{.input_shapes = {"3,5"}, .outputs = {"embedding"}};
  CHECK(prepare(net.model(), {request}, nullptr, {}).entry.outputs[0].shape == Shape{3, 5});
  Model cut;
  CHECK(warnings_of([&](const Warn& warn) {
          cut = cut_model(net.model(), choose_entry(net.model(), request), warn);
        }) == std::vector{Code::StaleMetadata});
  CHECK(check_structure(cut).empty());
  CHECK(cut.operator_codes.size() == 1);
  CHECK(cut.subgraphs[0].tensors.size() == 2);
  CHECK(cut.buffers.back().data.empty());
}

TEST_CASE("a signature picks its subgraph") {
  ModelBuilder net;
  net.output(net.op("TANH", {net.input({1})}));
  const int second = net.add_subgraph([&] { net.output(net.op("RELU", {net.input({7})})); });
  net.model().signatures.push_back({"other", static_cast<std::uint32_t>(second), {{"in", 0}}, {{"out", 1}}});
  const Prepared prepared = prepare(net.model(), {{.signature = "other", .input_shapes = {"in=9"}}}, nullptr, {});
  CHECK(prepared.entry.outputs[0].signature_name == "out");
  CHECK(prepared.entry.outputs[0].shape == Shape{9});
  CHECK_THROWS_AS(choose_entry(net.model(), {.signature = "missing"}), Error);
}

TEST_CASE("a model that takes one step from its state is warned about") {
  ModelBuilder net;
  net.output(net.op("ADD", {net.input({1, 2}), net.variable({1, 2})}));
  CHECK(warnings_of([&](const Warn& warn) { prepare(net.model(), {}, nullptr, warn); }) ==
        std::vector{Code::StreamingModel});
}

}  // namespace
}  // namespace circlet::test
