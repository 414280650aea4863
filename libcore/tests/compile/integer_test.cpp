// Quantized layers that do not train run on their codes, and give what their float forms do. For a target that trains
// on codes, the others do too.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <thread>

#include "backends/cpu/cpu_backend.h"
#include "catch.h"
#include "compile/lower_fixed.h"
#include "compile/training_graph.h"
#include "graph/primitive.h"
#include "memory/plan_search.h"
#include "passes/node_listing.h"
#include "passes/reschedule.h"
#include "primitives/exchange.h"
#include "runtime/profiler.h"
#include "support/coded_net.h"
#include "support/run_model.h"

namespace circlet::test {
namespace {

Index count_nodes(const Program& program, std::string_view primitive) {
  return std::ranges::count(list_nodes(program), primitive, &ListedNode::primitive);
}

TEST_CASE("integer nodes give the codes of float layers that are exact") {
  for (const TensorType type : {TensorType::Int8, TensorType::UInt8}) {
    CAPTURE(to_string(type));
    CodedNet integers(type, false), floats(type, true);
    const int last = build_coded_net(integers), last_of_floats = build_coded_net(floats);
    Samples inputs, targets(5, {filled({1, 5})});
    for (int sample = 0; sample < 5; ++sample) inputs.push_back({integers.drawn({1, 12, 10, 3}, -200, 200, 0.1)});
    const Samples expected = run_forward(floats.model(), inputs);
    CHECK(expected[0][0].values != expected[1][0].values);
    for (const Strategy& strategy : {Strategy{}, Strategy{.threads = 3, .micro_batch = 2, .share_operators = true}}) {
      const Samples got = run_forward(integers.model(), inputs, strategy);
      for (int sample = 0; sample < 5; ++sample) CHECK(got[sample][0].values == expected[sample][0].values);
    }

    // Bytes pass from the input to the layer that trains, and the larger dense layer stays in the file.
    const Program front = training_graph(integers.model(), {{0, last}}, inputs, targets, {}).program;
    const std::pair<const char*, Index> counts[] = {{"input codes", 1},  {"integer conv", 2}, {"integer depthwise", 1},
                                                    {"integer add", 1},  {"integer pool", 3}, {"integer dense", 1},
                                                    {"unpack codes", 1}, {"pack codes", 0},   {"round", 1}};
    for (const auto& [primitive, count] : counts) {
      CAPTURE(primitive);
      CHECK(count_nodes(front, primitive) == count);
    }
    const Program plain = training_graph(floats.model(), {{0, last_of_floats}}, inputs, targets, {}).program;
    CHECK(count_nodes(plain, "conv") == 2);
    const Layout layout = lay_out(front, {}, cpu::plan_target());
    CHECK(layout.lifetimes.mapped_bytes == 90 * 96);
    CHECK(layout.total_bytes() < lay_out(plain, {}, cpu::plan_target()).total_bytes());
  }
}

TEST_CASE("layers behind one that trains stay in floats") {
  CodedNet net(TensorType::Int8, false);
  const int hidden = net.layer("FULLY_CONNECTED", net.coded_input({1, 8}), {8, 8}, 0, {}, 0.5F);
  const int first = net.weights;
  net.output(net.layer("FULLY_CONNECTED", hidden, {4, 8}, 0, {}, 0.5F));
  const Program program = training_graph(net.model(), {{0, first}}, {{filled({1, 8})}}, {{filled({1, 4})}}, {}).program;
  CHECK(count_nodes(program, "integer filter") == 0);
}

TEST_CASE("reading an input as codes counts as the data's time") {
  CodedNet net(TensorType::Int8, false);
  net.output(net.layer("FULLY_CONNECTED", net.coded_input({1, 8}), {4, 8}, 0, {}, 0.5F));
  Forward forward = lower(net.model(), main_entry(net.model()));
  emit_output(forward.graph.value(forward.outputs[0]), 0);
  const Program program = make_program(std::move(forward.graph), cpu::plan_target());
  REQUIRE(count_nodes(program, "input codes") == 1);
  Profiler profiler(program, 1);
  for (int position = 0; position < program.size(); ++position) {
    profiler.started(0, position);
    std::this_thread::sleep_for(std::chrono::microseconds(1));
    profiler.finished(0, position, 1);
  }
  CHECK(profile_of_data(program, profiler).seconds > 0);
}

TEST_CASE("an integer layer refuses a NaN, which no code stands for") {
  for (const bool is_computed : {false, true}) {
    CodedNet net(TensorType::Int8, false);
    const int x = is_computed
                      ? net.op("QUANTIZE", {net.op("ABS", {net.input({1, 8})})}, {}, {net.type, {}, net.scaled(1, 0)})
                      : net.coded_input({1, 8});
    net.output(net.layer("FULLY_CONNECTED", x, {4, 8}, 0, {}, 0.5F));
    CHECK_THROWS_WITH(run_forward(net.model(), {{filled({1, 8})}, {filled({1, 8}, std::nan(""))}}, {.micro_batch = 2}),
                      Catch::StartsWith("sample 1: ") && Catch::EndsWith("found NaN"));
  }
}

// Trains these inputs of each layer by plain SGD, a sample at a time.
Program program_on_codes(const Model& model, std::initializer_list<int> positions) {
  std::vector<TensorRef> trained;
  for (const Operator& op : model.subgraphs[0].operators) {
    if (op.inputs.size() != 3) continue;
    for (const int position : positions) trained.push_back({0, op.inputs[position]});
  }
  const Entry entry = main_entry(model);
  Forward forward = lower_with_fixed_scales(model, entry, trained);
  const Losses losses = add_losses(forward, entry.outputs, std::vector{TargetKind::Values}, {});
  add_descents(forward, add_backward(model, forward, losses.objective, ignore_warning));
  Program program =
      make_program(std::move(forward.graph), {.backend = cpu::plan_target().backend, .trains_on_codes = true});
  update_early(program);
  return program;
}

void check_counts(const Program& program, std::initializer_list<std::pair<const char*, Index>> counts) {
  INFO(print_nodes(list_nodes(program)));
  for (const auto& [primitive, count] : counts) {
    CAPTURE(primitive);
    CHECK(count_nodes(program, primitive) == count);
  }
}

TEST_CASE("training on codes: layers stay integer nodes, and no filter or gradient of one is held in floats") {
  for (const TensorType type : {TensorType::Int8, TensorType::UInt8}) {
    CAPTURE(to_string(type));
    CodedNet net(type, false);
    build_coded_net(net);
    const Program program = program_on_codes(net.model(), {1, 2});
    // Weights are packed for each pass, but no gradient goes through the first. Floats are for the loss, the maximum's
    // gradient and those of the dense weights.
    check_counts(program, {{"integer conv", 3},
                           {"integer depthwise", 1},
                           {"integer dense", 1},
                           {"integer add", 1},
                           {"integer pool", 3},
                           {"round", 0},
                           {"round weights", 0},
                           {"pack weights", 9},
                           {"unpack codes", 4},
                           {"assemble", 0},
                           {"accumulate", 0}});
    CHECK(program.step_begin == program.pass_begin);

    // Each variable changes in place, once, when nothing reads it any more.
    std::vector<NodeId> changed;
    for (int position = program.pass_begin; position < program.size(); ++position) {
      const Node& node = program.at(position);
      Node::for_each_operand(node, [&](NodeId operand) { CHECK(std::ranges::count(changed, operand) == 0); });
      if (const auto* convolution = node.as<prim::Convolution>()) CHECK(convolution->coded);
      if (!node.sums_samples) continue;
      REQUIRE(node.adds_onto != no_node);
      CHECK(program.graph[node.adds_onto].as<prim::Variable>() != nullptr);
      changed.push_back(node.adds_onto);
    }
    CHECK(changed.size() == 10);
  }
}

TEST_CASE("training on codes: with frozen weights, a gate keeps a bit for each byte") {
  CodedNet net(TensorType::Int8, false);
  const int first =
      net.layer("CONV_2D", net.coded_input({1, 8, 8, 3}), {4, 3, 3, 3}, 0, sliding("Conv2DOptions", 1, 3), 0.25F);
  net.output(net.layer("CONV_2D", first, {5, 3, 3, 4}, 0, sliding("Conv2DOptions", 1, 0), 1));
  const Program program = program_on_codes(net.model(), {2});
  check_counts(program, {{"integer conv", 2}, {"pack weights", 0}, {"unpack", 0}, {"view", 0}, {"apply mask", 2}});

  // A RELU6 is open between the bytes of 0 and 6, and a layer without one between the ends.
  std::vector<float> bounds;
  for (const NodeId id : program.order) {
    const auto* mask = program.graph[id].as<prim::PackMask>();
    if (mask == nullptr) continue;
    CHECK(program.graph[program.graph[id].inputs[0]].storage() == TensorType::UInt8);
    bounds.insert(bounds.end(), {mask->open.low, mask->open.high});
  }
  CHECK(bounds == std::vector<float>{108, 132, 0, 255});
}

}  // namespace
}  // namespace circlet::test
