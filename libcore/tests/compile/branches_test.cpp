// IF on a condition that comes from the data.
#include <cmath>

#include "catch.h"
#include "support/model_builder.h"
#include "support/run_model.h"

namespace circlet::test {
namespace {

const Options two_branches{"IfOptions", {{"then_subgraph_index", 1}, {"else_subgraph_index", 2}}};

// For an x above 0: dense(log(x)) / x + table[x] * log(scale). Otherwise 3 x. No part of the first is finite or in
// range for the others.
struct Branching {
  Model model;
  std::vector<TensorRef> trained;

  explicit Branching(double scale) {
    ModelBuilder net;
    net.add_subgraph([&] {
      const int x = net.input({1, 1});
      const int weights = net.constant(filled({1, 1}, 2)), table = net.constant({{3}, {1, 2, 4}});
      const int factor = net.constant(filled({1}, scale)), numerator = net.constant(filled({1}, 1));
      trained = {{1, weights}, {1, table}, {1, factor}, {1, numerator}};
      const int dense = net.op("FULLY_CONNECTED", {net.op("LOG", {x}), weights, -1});
      const int quotient = net.op("MUL", {dense, net.op("DIV", {numerator, x})});
      const int picked = net.op("GATHER", {table, net.op("CAST", {x}, {}, {TensorType::Int32})});
      net.output(net.op("ADD", {quotient, net.op("MUL", {picked, net.op("LOG", {factor})})}));
    });
    net.add_subgraph([&] { net.output(net.op("MUL", {net.input({1, 1}), net.constant(filled({1}, 3))})); });
    const int offset = net.constant(filled({1}));
    trained.push_back({0, offset});
    const int x = net.op("ADD", {net.input({1, 1}), offset});
    const int is_positive = net.op("GREATER", {x, net.constant(filled({}))}, {}, {TensorType::Bool});
    net.output(net.op("IF", {is_positive, x}, two_branches, {TensorType::Float32, Shape{1, 1}}));
    model = net.model();
  }

  Gradients gradients(const std::vector<double>& xs, const Strategy& strategy = {}) const {
    return run_backward(model, trained, samples(xs), Samples(xs.size(), {filled({1, 1})}), strategy);
  }

  static Samples samples(const std::vector<double>& xs) {
    Samples all;
    for (const double x : xs) all.push_back({filled({1, 1}, x)});
    return all;
  }
};

TEST_CASE("branches: each sample takes its own, and the other leaves no trace") {
  const Branching net(2);
  const double ln2 = std::log(2.0), y = ln2 + 4 * ln2;
  const Samples outputs = run_forward(net.model, Branching::samples({-7, 2, 0}), {.micro_batch = 3});
  CHECK(outputs[0][0].values[0] == -21);
  CHECK(outputs[1][0].values[0] == Approx(y));
  CHECK(outputs[2][0].values[0] == 0);

  for (const Strategy& strategy : {Strategy{.micro_batch = 3}, Strategy{.threads = 2, .micro_batch = 1}}) {
    const NdArrays found = net.gradients({-7, 2, 0}, strategy).of_tensor;
    CHECK(found[0].values[0] == Approx(2 * y * ln2 / 2));
    CHECK(found[1].values[0] == 0);
    CHECK(found[1].values[2] == Approx(2 * y * ln2));
    CHECK(found[2].values[0] == Approx(2 * y * 4 / 2));
    CHECK(found[3].values[0] == Approx(2 * y * ln2));
    CHECK(found[4].values[0] == Approx(2 * -21 * 3 + 2 * y * (1 - ln2) / 2));
  }
  CHECK_THROWS_AS(run_forward(net.model, Branching::samples({5})), Error);
}

TEST_CASE("branches: a weight at a pole gets no gradient while no sample takes its branch") {
  const NdArrays found = Branching(0).gradients({-1, -2}).of_tensor;
  for (std::size_t i = 0; i < 4; ++i) CHECK(found[i].values == filled(found[i].shape).values);
  CHECK(found[4].values[0] == Approx(-54));
}

TEST_CASE("branches: only the one that is taken assigns a variable") {
  ModelBuilder net;
  const auto handle = [&] {
    return net.op("VAR_HANDLE", {}, {"VarHandleOptions", {{"shared_name", std::string("kept")}}},
                  {TensorType::Resource, Shape{}});
  };
  const auto assign = [&](int value) { net.op_with_outputs("ASSIGN_VARIABLE", {handle(), value}, {}, {}); };
  net.add_subgraph([&] {
    const int x = net.input({1, 1});
    assign(net.op("SQUARE", {x}));
    net.output(x);
  });
  net.add_subgraph([&] { net.output(net.input({1, 1})); });
  const int x = net.input({1, 1});
  assign(x);
  const int is_positive = net.op("GREATER", {x, net.constant(filled({}))}, {}, {TensorType::Bool});
  net.output(net.op("IF", {is_positive, x}, two_branches, {TensorType::Float32, Shape{1, 1}}));
  net.output(net.op("READ_VARIABLE", {handle()}, {}, {TensorType::Float32, Shape{1, 1}}));
  const Samples outputs = run_forward(net.model(), Branching::samples({3, -2}), {.micro_batch = 2});
  CHECK(outputs[0][1].values[0] == 9);
  CHECK(outputs[1][1].values[0] == -2);
}

TEST_CASE("branches: results of two shapes are refused") {
  ModelBuilder net;
  net.add_subgraph([&] { net.output(net.input({2})); });
  net.add_subgraph([&] { net.output(net.op("TILE", {net.input({2}), net.indexes({2})})); });
  const int condition = net.input({1}, TensorType::Bool);
  net.output(net.op("IF", {condition, net.input({2})}, two_branches, {TensorType::Float32}));
  CHECK_THROWS_WITH(run_forward(net.model(), {{filled({1}), filled({2})}}), Catch::Contains("[2] or [4]"));
}

}  // namespace
}  // namespace circlet::test
