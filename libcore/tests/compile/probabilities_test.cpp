#include <cmath>

#include "catch.h"
#include "support/model_builder.h"
#include "support/run_model.h"

namespace circlet::test {
namespace {

// The model's input is the logits [2, 0, -1], and `ending` builds its output from them.
double loss_behind(const std::function<int(ModelBuilder&, int)>& ending, const NdArray& target, kernels::Loss loss) {
  ModelBuilder net;
  const int zeros = net.constant({{3}, {0, 0, 0}});
  net.output(ending(net, net.op("ADD", {net.input({1, 3}), zeros})));
  return run_backward(net.model(), {{0, zeros}}, {{{{1, 3}, {2, 0, -1}}}}, {{target}}, {}, loss).loss;
}

int softmax_of(ModelBuilder& net, int x) { return net.op("SOFTMAX", {x}, {"SoftmaxOptions", {{"beta", 1.0}}}); }

TEST_CASE("A cross-entropy takes no probabilities for logits") {
  using enum kernels::Loss;
  const double total = std::exp(2) + 1 + std::exp(-1);
  const double first = std::exp(2) / total, second = 1 / total, third = std::exp(-1) / total;
  const NdArray one_hot{{1, 3}, {1, 0, 0}};
  CHECK(loss_behind(softmax_of, one_hot, BinaryCrossEntropy) ==
        Approx(-std::log(first * (1 - second) * (1 - third)) / 3).epsilon(1e-4));

  const auto logistic_of = [](ModelBuilder& net, int x) { return net.op("LOGISTIC", {x}); };
  const auto sigmoid = [](double x) { return 1 / (1 + std::exp(-x)); };
  CHECK(loss_behind(logistic_of, one_hot, CrossEntropy) ==
        Approx(-std::log(sigmoid(2) / (sigmoid(2) + sigmoid(0) + sigmoid(-1)))).epsilon(1e-4));

  const auto second_class = [](ModelBuilder& net, int x) {
    return net.op("SLICE", {softmax_of(net, x), net.indexes({0, 1}), net.indexes({1, 1})});
  };
  CHECK(loss_behind(second_class, {{1, 1}, {1}}, BinaryCrossEntropy) == Approx(-std::log(second)).epsilon(1e-4));

  const auto averaged = [](ModelBuilder& net, int x) {
    const int both = net.op("CONCATENATION", {softmax_of(net, x), softmax_of(net, x)}, {"ConcatenationOptions", {}});
    return net.op("MEAN", {both, net.indexes({0})}, {"ReducerOptions", {{"keep_dims", 1}}});
  };
  CHECK(loss_behind(averaged, one_hot, CrossEntropy) == Approx(-std::log(first)).epsilon(1e-4));
}

}  // namespace
}  // namespace circlet::test
