// Weights that stay packed, and activations that are saved as codes, give the results of their floats in less memory.
#include <cmath>
#include <random>

#include "backends/cpu/cpu_backend.h"
#include "catch.h"
#include "memory/plan_search.h"
#include "passes/save_codes.h"
#include "quantize/scheme/real_values.h"
#include "runtime/executor.h"
#include "support/model_builder.h"
#include "support/run_model.h"

namespace circlet::test {
namespace {

struct PackedNet : ModelBuilder {
  NdArray whole_numbers(const Shape& shape, int least, int most) {
    NdArray array = filled(shape);
    for (double& value : array.values) value = std::uniform_int_distribution(least, most)(dice);
    return array;
  }
  NdArray fractions(const Shape& shape) {
    return map(whole_numbers(shape, -64, 64), [](double value) { return value / 64; });
  }

  // With a scale along the axis, or one for all if that is -1.
  int codes(const Shape& shape, TensorType type, int axis) {
    const CodeRange range = code_range(type);
    const int index = constant(whole_numbers(shape, range.least + 1, range.most), type);
    Quantization& quantization = tensor(index).quantization.emplace();
    quantization.quantized_dimension = std::max(axis, 0);
    for (Index channel = 0; channel < (axis < 0 ? 1 : shape[axis]); ++channel) {
      quantization.scale.push_back(0.1F * static_cast<float>(1 + channel % 3) / static_cast<float>(range.most));
      quantization.zero_point.push_back(type == TensorType::UInt8 ? 120 + channel % 9 : 0);
    }
    return index;
  }

  // The constant behind a DEQUANTIZE, or else a float one of the same values.
  int reals(int stored, bool is_packed) {
    if (tensor(stored).type == TensorType::Float32) return stored;
    if (is_packed) return op("DEQUANTIZE", {stored}, {}, {TensorType::Float32});
    const std::vector<float> values = real_elements(model(), tensor(stored));
    return constant({tensor(stored).shape, {values.begin(), values.end()}});
  }

  std::mt19937 dice{1};
};

Index mapped_bytes_of(const Program& program) {
  return lay_out(program, {}, cpu::plan_target()).lifetimes.mapped_bytes;
}

const std::vector<Strategy> packed_strategies{
    {.micro_batch = 1}, {.micro_batch = 6}, {.threads = 3, .micro_batch = 2, .share_operators = true}};

TEST_CASE("products read packed weights, forward and for their input's gradient") {
  using enum TensorType;
  struct Case {
    const char* type;
    TensorType stored;
    int axis;
  };
  for (const Case& given :
       {Case{"FULLY_CONNECTED", Int8, 0}, Case{"FULLY_CONNECTED", UInt8, -1}, Case{"FULLY_CONNECTED", Int4, 0},
        Case{"BATCH_MATMUL", Int8, 1}, Case{"BATCH_MATMUL", UInt8, 0}}) {
    CAPTURE(given.type, to_string(given.stored), given.axis);
    const Shape shape = given.type == std::string("BATCH_MATMUL") ? Shape{144, 70} : Shape{70, 144};
    std::array<PackedNet, 2> nets;  // with floats, and packed
    int shift = 0;
    for (PackedNet& net : nets) {
      shift = net.constant(net.fractions({144}));
      const int x = net.op("ADD", {net.input({1, 144}), shift});
      net.output(net.op(given.type, {x, net.reals(net.codes(shape, given.stored, given.axis), &net == &nets[1])}));
    }
    Samples inputs, targets;
    for (int sample = 0; sample < 6; ++sample) {
      inputs.push_back({nets[0].fractions({1, 144})});
      targets.push_back({nets[0].fractions({1, 70})});
    }
    CHECK(mapped_bytes_of(training_graph(nets[0].model(), {{0, shift}}, inputs, targets, {}).program) == 0);
    CHECK(mapped_bytes_of(training_graph(nets[1].model(), {{0, shift}}, inputs, targets, {}).program) ==
          70 * 144 * bits_per_element(given.stored) / 8);
    const Gradients expected = run_backward(nets[0].model(), {{0, shift}}, inputs, targets);
    for (const Strategy& strategy : packed_strategies) {
      const Gradients got = run_backward(nets[1].model(), {{0, shift}}, inputs, targets, strategy);
      CHECK(got.loss == Approx(expected.loss).epsilon(1e-5));
      CHECK_THAT(got.of_tensor[0].values, Catch::Approx(expected.of_tensor[0].values).margin(1e-5));
    }
  }
}

TEST_CASE("a lookup decodes only its rows of a packed table") {
  using enum TensorType;
  for (const TensorType type : {Int8, UInt8, Int4, Float16, Float32}) {
    CAPTURE(to_string(type));
    const Shape shape{150, 3, 19};
    PackedNet net;
    const int table =
        is_float(type) ? net.constant(net.fractions(shape), type) : net.codes(shape, type, type == UInt8 ? -1 : 0);
    const int picked = net.op("GATHER", {net.reals(table, true), net.input({4}, Int32)}, {"GatherOptions", {}});
    const int shift = net.constant(filled({19}));
    net.output(net.op("ADD", {picked, shift}));
    const Samples inputs{{{{4}, {149, 0, 7, 7}}}};
    const std::vector<float> reals = real_elements(net.model(), net.tensor(table));
    std::vector<double> expected;
    for (const Index row : inputs[0][0].integers())
      expected.insert(expected.end(), &reals[row * 57], &reals[row * 57] + 57);
    for (const Strategy& strategy : packed_strategies)
      CHECK(run_forward(net.model(), inputs, strategy)[0][0].values == expected);

    const Program program = training_graph(net.model(), {{0, shift}}, inputs, {{filled({4, 3, 19})}}, {}).program;
    CHECK(mapped_bytes_of(program) == element_count(shape) * bits_per_element(type) / 8);
    CHECK(lay_out(program, {}, cpu::plan_target()).total_bytes() < element_count(shape));
  }
}

TEST_CASE("activations saved as codes train to the same weights in less memory") {
  PackedNet net;
  const Quantization qparams{.scale = {0.01F}, .zero_point = {-20}};
  int x = net.input({64, 8}, TensorType::Int8);
  net.tensor(x).quantization = qparams;
  std::vector<TensorRef> trained;
  for (int layer = 0; layer < 6; ++layer) {
    const int weights = net.codes({8, 8}, TensorType::Int8, 0);
    for (float& scale : net.tensor(weights).quantization->scale) scale *= 4;
    trained.push_back({0, weights});
    x = net.op("FULLY_CONNECTED", {x, weights}, {"FullyConnectedOptions", {{"fused_activation_function", layer % 2}}},
               {{}, {}, qparams});
    if (layer == 2) x = net.op("RESHAPE", {x, net.indexes({8, 8, 8})}, {}, {{}, {}, qparams});
  }
  net.output(x);
  Samples inputs, targets;
  for (int sample = 0; sample < 6; ++sample) {
    inputs.push_back({net.fractions({64, 8})});
    targets.push_back({net.fractions({64, 8})});
  }
  const TrainingGraph graph = training_graph(net.model(), trained, inputs, targets, {.learning_rate = 0.01});
  const auto weights_after = [&](const Program& program, const Layout& layout) {
    Executor executor(net.model(), program, layout);
    for (Index step = 1; step <= 3; ++step) executor.train(*batch_of(inputs, targets), 1, at_step(graph.rule, step));
    std::vector<float> weights;
    for (const Parameter& parameter : graph.parameters) {
      std::ranges::copy(executor.variable(parameter.variable), std::back_inserter(weights));
    }
    return weights;
  };

  Program coded = graph.program;
  CHECK(save_codes(coded) >= 4);
  for (Strategy strategy : packed_strategies) {
    strategy.runs_per_batch = 6;
    const Layout floats = lay_out(graph.program, strategy, cpu::plan_target()),
                 codes = lay_out(coded, strategy, cpu::plan_target());
    CHECK(codes.total_bytes() < floats.total_bytes());
    CHECK(weights_after(coded, codes) == weights_after(graph.program, floats));
  }

  PlanRequest request{6, 1};
  request.micro_batch = 1;
  const Compiled unbounded = plan_program(graph.program, request, cpu::plan_target());
  request.budget = unbounded.layout.total_bytes() - 1;
  const Compiled bounded = plan_program(graph.program, request, cpu::plan_target());
  CHECK_THAT(bounded.savings.at(0), Catch::EndsWith("saved as 8-bit codes"));
  CHECK(weights_after(bounded.program, bounded.layout) == weights_after(unbounded.program, unbounded.layout));
}

}  // namespace
}  // namespace circlet::test
