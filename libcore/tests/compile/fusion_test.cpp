#include <algorithm>
#include <cmath>

#include "catch.h"
#include "graph/primitive.h"
#include "support/model_builder.h"
#include "support/run_model.h"

namespace circlet::test {
namespace {

NdArray wave(const Shape& shape, double phase) {
  return tabulate(shape, [&](const Shape&) { return std::sin(phase += 1.7); });
}

Index count_in_pass(const Program& program, std::string_view name) {
  return std::count_if(program.order.begin() + program.pass_begin, program.order.begin() + program.finish_begin,
                       [&](NodeId id) { return program.graph[id].primitive->traits.name == name; });
}

TEST_CASE("biases, residual sums, clamps and their gradients leave no node of their own") {
  ModelBuilder net;
  const Options relu{"FullyConnectedOptions", {{"fused_activation_function", 1}}};
  const int first = net.constant(wave({3, 3}, 0));
  const int hidden = net.op("FULLY_CONNECTED", {net.input({1, 3}), first, net.constant(wave({3}, 1))}, relu);
  const int branch = net.op("FULLY_CONNECTED", {hidden, net.constant(wave({3, 3}, 2))});
  const int joined = net.op("RELU", {net.op("ADD", {hidden, branch})});
  net.output(net.op("FULLY_CONNECTED", {joined, net.constant(wave({2, 3}, 3))}));
  const Program program =
      training_graph(net.model(), {{0, first}}, {{wave({1, 3}, 4)}}, {{wave({1, 2}, 5)}}, {}).program;
  for (const char* name : {"binary", "unary", "unary gradient"}) CHECK(count_in_pass(program, name) == 0);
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

TEST_CASE("a product reads a transposed activation in place, with the same result and gradient") {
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
      if (keeps_rows_together)
        CHECK(count_in_pass(training_graph(folded, {{0, 0}}, inputs, targets, {}).program, "view") == 0);
    } while (std::ranges::next_permutation(order).found);
  }
}

}  // namespace
}  // namespace circlet::test
