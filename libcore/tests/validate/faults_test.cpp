#include <cmath>

#include "../format/fixtures.h"
#include "format/flatbuffer/model_file.h"
#include "jobs/check/check.h"
#include "model/structure.h"
#include "support/model_builder.h"
#include "validate/findings.h"

namespace circlet::test {
namespace {

using enum TensorType;
using Net = ModelBuilder;

struct Case {
  std::string codes;  // in the order reported; a warning's is followed by '?'
  void (*build)(Net&);
  Purpose purpose = Purpose::Load;
};

std::vector<Diagnostic> faults_of(const Model& model, Purpose purpose = Purpose::Load) {
  const format_test::Folder folder;
  OutputFile file(folder / "model.circle");
  write_model(model, Format::Circle, file);
  file.commit();
  return validate(folder / "model.circle", purpose);
}

void check_cases(std::initializer_list<Case> cases) {
  for (const Case& test : cases) {
    Net net;
    test.build(net);
    std::string codes, messages;
    for (const Diagnostic& fault : faults_of(net.model(), test.purpose)) {
      codes += fmt::format("{}{}{}", codes.empty() ? "" : " ", info(fault.code).id,
                           fault.severity == Severity::Warning ? "?" : "");
      messages += fault.message.text() + "\n";
    }
    INFO("case " << &test - cases.begin() << "\n" << messages);
    CHECK(codes == test.codes);
  }
}

// Tensors 0 and 1.
Net& relu(Net& net) {
  net.output(net.op("RELU", {net.input({2})}));
  return net;
}

void mistyped(Net& net) { net.output(net.op("ADD", {net.input({2}), net.input({2}, Int32)}, {}, {.shape = Shape{2}})); }

void call(Net& net, int subgraph) {
  net.output(net.op("CALL", {net.input({1})}, {"CallOptions", {{"subgraph", subgraph}}}, {.shape = Shape{1}}));
}

std::uint32_t add_words(Net& net, std::vector<std::uint32_t> words) {
  net.model().buffers.push_back({Bytes(std::move(words))});
  return net.model().buffers.size() - 1;
}

void table(Net& net, const std::string& name, std::vector<std::uint32_t> words) {
  net.model().metadata.push_back({"ONE_" + name + "_table", add_words(net, std::move(words))});
}

void strings(Net& net, std::vector<std::uint32_t> words) {
  const int text = net.constant({{1}, {0}});
  net.tensor(text).type = String;
  net.tensor(text).buffer = add_words(net, std::move(words));
  net.output(text);
}

int scaled(Net& net, int tensor, std::vector<float> scale, std::vector<std::int64_t> zero_point) {
  net.tensor(tensor).quantization = Quantization{.scale = std::move(scale), .zero_point = std::move(zero_point)};
  return tensor;
}

enum Part { Input, Weights, Bias };

// Builds a sound INT8 layer of two units.
Quantization& dense(Net& net, Part part) {
  const int x = scaled(net, net.input({1, 3}, Int8), {0.5}, {3});
  const int weights = scaled(net, net.constant(filled({2, 3}), Int8), {1, 2}, {0, 0});
  const int bias = scaled(net, net.constant(filled({2}), Int32), {0.5, 1}, {0, 0});
  net.output(scaled(net, net.op("FULLY_CONNECTED", {x, weights, bias}, {}, {.shape = Shape{1, 2}}), {1}, {0}));
  return net.tensor(part).quantization.value();
}

void unary(Net& net, const std::string& type, float scale, std::int64_t zero_point) {
  const int x = scaled(net, net.input({2}, Int8), {1}, {0});
  net.output(scaled(net, net.op(type, {x}, {}, {.shape = Shape{2}}), {scale}, {zero_point}));
}

// Long enough for the search by blocks.
void with_constant(Net& net, const std::string& type, double value, TensorType stored = Float32, int at = 7) {
  NdArray values = filled({1, 300});
  values.values[at] = value;
  int constant = net.constant(values, stored);
  if (stored != Float32) constant = net.op("DEQUANTIZE", {constant}, {}, {.type = Float32});
  net.output(net.op(type, {net.input({1, 300}), constant}));
}

void where(Net& net, TensorType result) {
  net.output(net.op("WHERE", {net.input({2}, Bool)}, {}, {result, Shape{1, 1}}));
}

void unique(Net& net, const Shape& places) {
  net.output(net.op_with_outputs("UNIQUE", {net.input({4})}, {}, {{Float32, Shape{1}}, {Int32, places}})[0]);
}

void suppress(Net& net, const Shape& boxes, double most) {
  const int threshold = net.constant({{}, {0.5}});
  const std::vector<int> inputs{net.input(boxes), net.input({6}), net.constant({{}, {most}}, Int32), threshold,
                                threshold};
  net.output(net.op_with_outputs("NON_MAX_SUPPRESSION_V4", inputs, {}, {{Int32, Shape{3}}, {Int32, Shape{}}})[0]);
}

void coded_gather(Net& net, const Shape& result) {
  const std::vector<int> inputs{net.constant(filled({5})), net.constant(filled({5, 1}), Int32), net.input({2}, Int32),
                                net.constant({{1, 2}, {1, 5}}, Int32)};
  net.output(net.op("BCQ_GATHER", inputs, {"BCQGatherOptions"}, {.shape = result}));
}

void read_variable(Net& net) {
  const int handle = net.op("VAR_HANDLE", {}, {"VarHandleOptions"}, {Resource, Shape{}});
  net.op_with_outputs("ASSIGN_VARIABLE", {handle, net.input({2})}, {}, {});
  net.output(net.op("READ_VARIABLE", {handle}, {}, {Float32, Shape{2}}));
}

TEST_CASE("validate: structure") {
  check_cases({
      {"", [](Net& n) { call(n, n.add_subgraph([&] { n.output(n.input({1})); })); }},
      {"subgraph-cycle", [](Net& n) { call(n, 0); }},
      {"subgraph-cycle", [](Net& n) { call(n, n.add_subgraph([&] { call(n, 0); })); }},
      {"", [](Net& n) { relu(n).model().signatures = {{"a", 0, {{"x", 0}}, {{"x", 1}}}}; }},
      {"bad-signature", [](Net& n) { relu(n).model().signatures = {{"a"}, {"a"}}; }},
      {"bad-signature", [](Net& n) { relu(n).model().signatures = {{"a", 0, {{"x", 0}, {"x", 0}}}}; }},
      {"bad-signature", [](Net& n) { relu(n).model().signatures = {{"a", 0, {{"x", 1}}}}; }},
      {"", [](Net& n) { table(relu(n), "source", {1, 7, 4, 'a'}), table(n, "op", {1, 0, 1, 7}); }},
      {"bad-metadata", [](Net& n) { table(relu(n), "source", {1, 7, 4, 'a'}), table(n, "op", {1, 0, 1, 8}); }},
      {"bad-metadata", [](Net& n) { table(relu(n), "source", {1, 7, 4, ~0U}), table(n, "op", {1, 0, 1, 7}); }},
      {"bad-metadata", [](Net& n) { table(relu(n), "op", {~0U, 0, ~0U}); }},
      {"bad-metadata", [](Net& n) { table(relu(n), "op", {2, 0, 0, 0, 0}); }},
      {"bad-metadata", [](Net& n) { table(relu(n), "op", {0, 0}); }},
      {"bad-metadata", [](Net& n) { table(relu(n), "execution_plan", {1, 0, 0}); }},
      {"", [](Net& n) { strings(n, {1, 12, 16, 'a'}); }},
      {"buffer-size", [](Net& n) { strings(n, {1, 12, 17, 'a'}); }},
      {"buffer-size", [](Net& n) { strings(n, {2, 16, 16, 16}); }},
      {"buffer-size", [](Net& n) { strings(n, {1U << 30}); }},
      {"missing-options", [](Net& n) { relu(n).subgraph().operators[0].options = {"MulOptions"}; }},
      {"bad-option", [](Net& n) { relu(n).model().operator_codes[0].version = 0; }},
  });
}

TEST_CASE("validate: one fault hides no other, and brings none with it") {
  check_cases({
      {"bad-shape type-mismatch", [](Net& n) { relu(n).tensor(0).shape = {-2}, mistyped(n); }},
      {"bad-index type-mismatch", [](Net& n) { relu(n).subgraph().operators[0].inputs = {99}, mistyped(n); }},
      {"bad-index type-mismatch", [](Net& n) { mistyped(n), n.subgraph().inputs.push_back(99); }},
      {"bad-index type-mismatch", [](Net& n) { mistyped(n), n.model().signatures = {{"a", 9}}; }},
      {"type-mismatch bad-metadata", [](Net& n) { mistyped(n), table(n, "op", {1}); }},
      {"bad-index",
       [](Net& n) { call(n, n.add_subgraph([&] { n.output(n.input({1})); })), n.model().subgraphs[1].inputs = {99}; }},
  });
}

TEST_CASE("validate: quantization") {
  check_cases({
      {"", [](Net& n) { dense(n, Input); }},
      {"bad-quantization", [](Net& n) { dense(n, Input).scale = {0}; }},
      {"bad-quantization", [](Net& n) { dense(n, Input).scale = {NAN}; }},
      {"bad-quantization", [](Net& n) { dense(n, Input).zero_point = {}; }},
      {"bad-quantization", [](Net& n) { dense(n, Input).zero_point = {256}; }},
      {"bad-quantization", [](Net& n) { dense(n, Weights).quantized_dimension = 1; }},
      {"bad-quantization", [](Net& n) { dense(n, Weights).quantized_dimension = 2; }},
      {"odd-quantization?", [](Net& n) { dense(n, Input).zero_point = {200}; }},
      {"odd-quantization?", [](Net& n) { dense(n, Weights).zero_point = {0, 1}; }},
      {"odd-quantization?", [](Net& n) { dense(n, Bias).quantized_dimension = 3; }},
      {"odd-quantization?", [](Net& n) { dense(n, Bias).scale = {0.5, 2}; }},
      {"", [](Net& n) { unary(n, "LOGISTIC", 1.0F / 256, -128); }},
      {"odd-quantization?", [](Net& n) { unary(n, "TANH", 1.0F / 256, -128); }},
      {"", [](Net& n) { unary(n, "SQUEEZE", 1, 0); }},
      {"odd-quantization?", [](Net& n) { unary(n, "SQUEEZE", 2, 0); }},
      {"bad-quantization",
       [](Net& n) { n.output(n.op("ADD", {scaled(n, n.input({2}, Int8), {1}, {0}), n.input({2}, Int8)})); }},
  });
}

TEST_CASE("validate: operators that are only checked") {
  check_cases({
      {"", [](Net& n) { where(n, Int64); }},
      {"type-mismatch", [](Net& n) { where(n, Int32); }},
      {"data-dependent-shape", [](Net& n) { where(n, Int64); }, Purpose::Run},
      {"declared-shape", [](Net& n) { unique(n, {3}); }},
      {"data-dependent-shape", [](Net& n) { unique(n, {4}); }, Purpose::Run},
      {"data-dependent-shape", [](Net& n) { suppress(n, {6, 4}, 3); }, Purpose::Run},
      {"shape-mismatch", [](Net& n) { suppress(n, {6, 5}, 3); }},
      {"bad-option", [](Net& n) { suppress(n, {6, 4}, -1); }},
      {"", [](Net& n) { coded_gather(n, {2, 32}); }},
      {"declared-shape", [](Net& n) { coded_gather(n, {2, 5}); }},
      {"", read_variable},
  });
}

TEST_CASE("validate: what loads but is surely wrong") {
  check_cases({
      {"", [](Net& n) { with_constant(n, "ADD", -INFINITY); }},
      {"", [](Net& n) { with_constant(n, "MINIMUM", INFINITY); }},
      {"non-finite-weights?", [](Net& n) { with_constant(n, "ADD", NAN); }},
      {"non-finite-weights?", [](Net& n) { with_constant(n, "ADD", NAN, Float32, 299); }},
      {"non-finite-weights?", [](Net& n) { with_constant(n, "FULLY_CONNECTED", -INFINITY); }},
      {"non-finite-weights?", [](Net& n) { with_constant(n, "FULLY_CONNECTED", INFINITY, Float16); }},
      {"dead-operator?", [](Net& n) { relu(n), n.op("NEG", {n.op("ABS", {0})}); }},
      {"unused-input?", [](Net& n) { relu(n).input({1}); }},
  });
}

TEST_CASE("validate: a flood of one code is counted") {
  Net net;
  for (int i = 0; i < listed_per_code + 5; ++i) net.input({1});
  const std::vector<Diagnostic> faults = faults_of(relu(net).model());
  REQUIRE(faults.size() == listed_per_code + 1);
  CHECK(faults.back().message.text() == "5 more with this code are not listed");
}

TEST_CASE("validate: a cycle through any number of subgraphs needs no recursion") {
  constexpr int count = 50'000;
  Model model{.operator_codes = {{"CALL"}}};
  for (int i = 1; i <= count; ++i)
    model.subgraphs.push_back({.operators = {{.options = {"CallOptions", {{"subgraph", i % count}}}}}});
  const std::vector<Diagnostic> faults = check_structure(model);
  REQUIRE(faults.size() == 1);
  CHECK(faults[0].code == Code::SubgraphCycle);
}

}  // namespace
}  // namespace circlet::test
