// What each pass leaves, read from the text that `inspect --nodes` prints.
#include <algorithm>
#include <cmath>
#include <sstream>

#include "backends/cpu/cpu_backend.h"
#include "catch.h"
#include "memory/frozen_front.h"
#include "memory/planner.h"
#include "passes/mask_gates.h"
#include "passes/node_listing.h"
#include "passes/recompute.h"
#include "passes/reschedule.h"
#include "support/model_builder.h"
#include "support/run_model.h"

namespace circlet::test {
namespace {

NdArray wave(const Shape& shape, double phase) {
  return tabulate(shape, [&](const Shape&) { return std::sin(phase += 1.7); });
}

using Lines = std::vector<std::string>;

// The printed nodes that have all of these pieces.
Lines lines_with(const Program& program, std::initializer_list<std::string_view> pieces) {
  std::istringstream text(print_nodes(list_nodes(program)));
  Lines lines;
  for (std::string line; std::getline(text, line);) {
    const auto has = [&](std::string_view piece) { return line.find(piece) != std::string::npos; };
    if (std::ranges::all_of(pieces, has)) lines.push_back(line);
  }
  return lines;
}

// "%7", of the only such node.
std::string name_of_only(const Program& program, std::initializer_list<std::string_view> pieces) {
  const Lines lines = lines_with(program, pieces);
  REQUIRE(lines.size() == 1);
  return lines[0].substr(0, lines[0].find(' '));
}

Program training_program(const Model& model, const std::vector<TensorRef>& trained, std::optional<double> clip = {}) {
  const Subgraph& graph = model.subgraphs[0];
  return training_graph(model, trained, {{wave(graph.tensors[graph.inputs[0]].shape, 0)}},
                        {{wave(graph.tensors[graph.outputs[0]].shape, 1)}}, {}, clip)
      .program;
}

// Three convolutions, the first two with a RELU.
struct ConvolutionStack {
  ModelBuilder net;
  std::vector<TensorRef> filters;

  ConvolutionStack() {
    int x = net.input({1, 16, 16, 8});
    for (const int relu : {1, 1, 0}) {
      filters.push_back({0, net.constant(wave({8, 3, 3, 8}, relu))});
      x = net.op("CONV_2D", {x, filters.back().tensor, net.constant(wave({8}, 2))},
                 {"Conv2DOptions", {{"stride_w", 1}, {"stride_h", 1}, {"fused_activation_function", relu}}});
    }
    net.output(x);
  }
};

TEST_CASE("passes: biases, residual sums, clamps and their gradients leave no node of their own") {
  ModelBuilder net;
  const Options relu{"FullyConnectedOptions", {{"fused_activation_function", 1}}};
  const int first = net.constant(wave({3, 3}, 0));
  const int hidden = net.op("FULLY_CONNECTED", {net.input({1, 3}), first, net.constant(wave({3}, 1))}, relu);
  const int branch = net.op("FULLY_CONNECTED", {hidden, net.constant(wave({3, 3}, 2))});
  const int joined = net.op("RELU", {net.op("ADD", {hidden, branch})});
  net.output(net.op("FULLY_CONNECTED", {joined, net.constant(wave({2, 3}, 3))}));
  const Program program = training_program(net.model(), {{0, first}});
  for (const char* name : {"binary", "unary"}) CHECK(lines_with(program, {name}).empty());
  const std::string layer = name_of_only(program, {"= matmul", "fused bias=", "clamp=0..inf", "forward | op 0"});
  CHECK(lines_with(program, {"= matmul", "fused addend=" + layer + " clamp=0..inf", "forward"}).size() == 1);
  CHECK(lines_with(program, {"= matmul", "addend=", "gate=" + layer + " open=0..inf", "backward"}).size() == 1);
}

TEST_CASE("passes: a bit mask stands in for an activation that only a clamp's gradient reads") {
  ConvolutionStack stack;
  Program program = training_program(stack.net.model(), {stack.filters[0], stack.filters[2]});
  CHECK(lines_with(program, {"gate="}).size() == 2);
  // The last filter's gradient needs the second activation whole.
  CHECK(mask_gates(program) == 1);
  const std::string activation = name_of_only(program, {"= conv(", "op 0"});
  const std::string mask = name_of_only(program, {"pack mask(" + activation + ")", "uint32[64] each | forward"});
  CHECK(lines_with(program, {"apply mask(", mask + ")", "backward"}).size() == 1);
  CHECK(lines_with(program, {"gate="}).size() == 1);
}

TEST_CASE("passes: a dropped activation is computed again for the nodes that read it") {
  ConvolutionStack stack;
  Program program = training_program(stack.net.model(), stack.filters);
  const std::string input = name_of_only(program, {"= input("});
  recompute(program, std::array{saved_activations(program).at(1)});
  const std::string again = name_of_only(program, {"= conv(", "backward"});
  CHECK(name_of_only(program, {"= conv(" + input + ",", "clamp=0..inf", "backward | op 0"}) == again);
  CHECK(lines_with(program, {"conv filter gradient(" + again + ",", "op 1"}).size() == 1);
  CHECK(lines_with(program, {"gate=" + again + " "}).size() == 1);
}

TEST_CASE("passes: repacking and updates move into the backward pass") {
  ConvolutionStack stack;
  Program program = training_program(stack.net.model(), stack.filters);
  CHECK(lines_with(program, {"= view(", "| step"}).size() == 2);
  repack_late(program);
  CHECK(lines_with(program, {"= view(", "| step"}).empty());
  CHECK(lines_with(program, {"= view(", "| backward"}).size() == 2);

  CHECK(lines_with(program, {"= update(", "| finish"}).size() == 3);
  update_early(program);
  CHECK(lines_with(program, {"| finish"}).empty());
  const std::string text = print_nodes(list_nodes(program));
  CHECK(text.find("= update(") < text.rfind("= conv filter gradient("));

  Program clipped = training_program(stack.net.model(), stack.filters, 1.0);
  update_early(clipped);
  CHECK(lines_with(clipped, {"= update(", "| finish"}).size() == 3);
}

TEST_CASE("passes: the frozen front ends in a cache, which the trained layer reads") {
  ConvolutionStack stack;
  const Program program = with_frozen_cache(training_program(stack.net.model(), {stack.filters[2]}), 10).value();
  CHECK(lines_with(program, {"= conv(", "| front"}).size() == 2);
  const std::string room = name_of_only(program, {"= cache()", "float32[10,2048] | once"});
  const std::string last_frozen = name_of_only(program, {"= conv(", "front | op 1"});
  const std::string cached = name_of_only(program, {"= cached(" + last_frozen + ", " + room + ")"});
  CHECK(lines_with(program, {"(" + cached + ",", "op 2"}).size() == 2);  // the layer, and its filter's gradient
}

TEST_CASE("passes: a plan follows its target's alignment and read-only constants") {
  ConvolutionStack stack;
  const Program program = training_program(stack.net.model(), {stack.filters[0]});
  const auto frozen_buffers = [&](bool is_read_only) {
    const Layout layout = lay_out(program, {}, {cpu::backend(), 4096, {}, is_read_only});
    CHECK(std::ranges::all_of(layout.offsets, [](Index offset) { return offset % 4096 == 0; }));
    return std::ranges::count(layout.lifetimes.buffers, TensorClass::Frozen, &Lifetime::kind);
  };
  CHECK(frozen_buffers(false) > 3);  // the biases, and the repacked filters
  CHECK(frozen_buffers(true) == 0);
}

// (x + offset), transposed, times itself transposed. Multiplying by 1 in between hides the transpose from the product.
Model gram_model(const Shape& shape, const Shape& order, bool hides_transpose) {
  ModelBuilder net;
  const int offset = net.constant(wave(shape, 0));
  int x = net.op("TRANSPOSE", {net.op("ADD", {net.input(shape), offset}), net.indexes(order)});
  if (hides_transpose) x = net.op("MUL", {x, net.constant({{}, {1}})});
  net.output(net.op("BATCH_MATMUL", {x, x}, {"BatchMatMulOptions", {{"adjoint_rhs", true}}}));
  return net.model();
}

TEST_CASE("passes: a product reads a transposed activation in place, with the same result and gradient") {
  for (const Shape& shape : {Shape{2, 3, 4}, Shape{1, 3, 4}, Shape{3, 1, 2}, Shape{2, 3, 1}}) {
    Shape order{0, 1, 2};
    do {
      CAPTURE(shape, order);
      const Model folded = gram_model(shape, order, false);
      const Samples inputs{{wave(shape, 1)}, {wave(shape, 2)}, {wave(shape, 3)}};
      const Samples targets(inputs.size(), {wave(folded.subgraphs[0].tensors.back().shape, 4)});
      const Strategy strategy{.micro_batch = 2};
      const Gradients got = run_backward(folded, {{0, 0}}, inputs, targets, strategy);
      const Gradients expected = run_backward(gram_model(shape, order, true), {{0, 0}}, inputs, targets, strategy);
      CHECK(got.loss == Approx(expected.loss));
      CHECK_THAT(got.of_tensor[0].values, Catch::Matchers::Approx(expected.of_tensor[0].values).margin(1e-4));
      const bool keeps_rows_together = order[0] != 2;
      if (keeps_rows_together) CHECK(lines_with(training_program(folded, {{0, 0}}), {"= view(", " each "}).empty());
    } while (std::ranges::next_permutation(order).found);
  }
}

}  // namespace
}  // namespace circlet::test
