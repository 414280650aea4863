#include "support/operator_case.h"

namespace circlet::test {
namespace {

constexpr TensorType int32 = TensorType::Int32;

// Subgraph inputs: a counter, and two vectors.
void add_loop(ModelBuilder& net) {
  net.add_subgraph([&] {
    const int counter = net.input({}, int32);
    net.input({3});
    net.input({3});
    net.output(net.op("LESS", {counter, net.constant({{}, {3}}, int32)}, {}, {TensorType::Bool}));
  });
  net.add_subgraph([&] {
    const int counter = net.input({}, int32);
    const int product = net.input({3});
    const int factor = net.input({3});
    net.output(net.op("ADD", {counter, net.constant({{}, {1}}, int32)}));
    net.output(net.op("MUL", {product, factor}));
    net.output(factor);
  });
}

void add_branches(ModelBuilder& net) {
  for (const char* type : {"MUL", "SUB"}) {
    net.add_subgraph([&] { net.output(net.op(type, {net.input({3}), net.input({3})})); });
  }
}

const Cases control_flow_cases("control flow", [] {
  const Options loop{"WhileOptions", {{"cond_subgraph_index", 1}, {"body_subgraph_index", 2}}};
  const Options branch{"IfOptions", {{"then_subgraph_index", 1}, {"else_subgraph_index", 2}}};
  const auto product = [](const NdArrays& in) { return zip(in[in.size() - 2], in.back(), std::multiplies()); };
  const auto difference = [](const NdArrays& in) { return zip(in[1], in[2], std::minus()); };
  const auto times_cube = [](const NdArrays& in) {
    return NdArrays{{{}, {3}}, zip(in[1], in[2], [](double a, double b) { return a * b * b * b; }), in[2]};
  };
  const auto truth = [](double value) { return option({}, {value}, TensorType::Bool); };
  const std::vector<OutputSpec> vector{{TensorType::Float32, Shape{3}}};
  const std::vector<OutputSpec> state{{int32, Shape{}}, vector[0], vector[0]};
  return CaseList{
      {"WHILE",
       loop,
       {option({}, {0}), reals({3}), reals({3})},
       times_cube,
       {.outputs = state, .add_subgraphs = add_loop}},
      {"IF", branch, {truth(1), reals({3}), reals({3})}, product, {.outputs = vector, .add_subgraphs = add_branches}},
      {"IF",
       branch,
       {truth(0), reals({3}), reals({3})},
       difference,
       {.outputs = vector, .add_subgraphs = add_branches}},
      {"CALL",
       {"CallOptions", {{"subgraph", 1}}},
       {reals({3}), reals({3})},
       product,
       {.outputs = vector, .add_subgraphs = add_branches}},
      {"STABLEHLO_COMPOSITE",
       {"StableHLOCompositeOptions", {{"decomposition_subgraph_index", 1}}},
       {reals({3}), reals({3})},
       product,
       {.outputs = vector, .add_subgraphs = add_branches}},
      {"CALL",
       {"CallOptions", {{"subgraph", 1}}},
       {reals({3})},
       Code::OperandCount,
       {.outputs = vector, .add_subgraphs = add_branches}},
  };
});

const Cases storage_cases("storage", [] {
  const auto same = [](const NdArrays& in) { return in[0]; };
  const OutputSpec halves{.type = TensorType::UInt8, .quantization = Quantization{.scale = {0.5}, .zero_point = {4}}};
  return CaseList{
      {"DENSIFY", {}, {reals({2, 3})}, same},
      {"DEQUANTIZE", {}, {reals({2, 3})}, same},
      {"QUANTIZE", {}, {reals_of({4}, {-9, -0.3, 1.2, 200})}, expect({4}, {-2, -0.5, 1, 125.5}), {.outputs = {halves}}},
  };
});

}  // namespace
}  // namespace circlet::test
