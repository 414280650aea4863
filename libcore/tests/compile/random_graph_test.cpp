#include <cmath>
#include <numeric>

#include "catch.h"
#include "support/case_trial.h"
#include "support/random_model.h"

namespace circlet::test {
namespace {

constexpr unsigned graphs = 60;

RandomModel graph_for(unsigned seed) { return random_model(seed, 3 + static_cast<int>(seed % 10), 5); }

double inner(const NdArray& a, const NdArray& b) {
  return std::inner_product(a.values.begin(), a.values.end(), b.values.begin(), 0.0);
}

// In double, and from the forward pass alone.
double loss_of(const Model& model, const RandomModel& net) {
  const Samples outputs = run_forward(model, net.inputs);
  double loss = 0;
  for (std::size_t sample = 0; sample < outputs.size(); ++sample) {
    for (std::size_t i = 0; i < outputs[sample].size(); ++i) {
      const NdArray error = zip(outputs[sample][i], net.targets[sample][i], std::minus<>());
      loss += inner(error, error) / static_cast<double>(error.values.size());
    }
  }
  return loss;
}

TEST_CASE("the gradients of random graphs agree with finite differences", "[random]") {
  constexpr double step = 1.0 / 2048;
  std::mt19937 random(1);
  int compared = 0, sharp = 0;
  for (unsigned seed = 0; seed < graphs; ++seed) {
    CAPTURE(seed);
    const RandomModel net = graph_for(seed);
    const Gradients gradients = run_backward(net.model, net.constants, net.inputs, net.targets);
    const double loss = loss_of(net.model, net);
    CHECK(std::abs(gradients.loss - loss) <= 1e-5 * loss);
    for (std::size_t i = 0; i < net.constants.size(); ++i) {
      const NdArray direction = draw(net.values[i].shape, -1, 1, random);
      const auto slope = [&](double distance) {
        const NdArray moved = zip(net.values[i], direction, [&](double x, double d) { return x + distance * d; });
        return (loss_of(net.with_constant(i, moved), net) - loss) / distance;
      };
      const double right = slope(step), left = slope(-step), central = (right + left) / 2;
      const double found = inner(gradients.of_tensor[i], direction);
      // A kink within the step parts the two slopes, and the true one is then no nearer than they are.
      const double allowed = 2e-3 * (1 + std::abs(central)) + std::abs(right - left);
      CAPTURE(i, found, left, right);
      CHECK(std::abs(found - central) <= allowed);
      ++compared;
      if (allowed < 0.1 * std::abs(central)) ++sharp;
    }
  }
  // Most comparisons must be able to tell a wrong gradient from a right one.
  CHECK(sharp > compared / 2);
}

TEST_CASE("the gradients of random graphs do not depend on the strategy", "[random]") {
  const std::vector<Strategy> strategies = {
      {.micro_batch = 1}, {.threads = 2, .micro_batch = 2}, {.threads = 2, .micro_batch = 3, .share_operators = true}};
  for (unsigned seed = 0; seed < graphs; ++seed) {
    const RandomModel net = graph_for(seed);
    const Gradients expected = run_backward(net.model, net.constants, net.inputs, net.targets, {.micro_batch = 5});
    for (const Strategy& strategy : strategies) {
      // Frozen constants take other paths through the compiler, so each strategy leaves another one out.
      std::vector<TensorRef> trained = net.constants;
      const std::size_t frozen = trained.size() > 1 ? (seed + strategy.micro_batch) % trained.size() : 1;
      if (frozen < trained.size()) trained.erase(trained.begin() + static_cast<Index>(frozen));
      const Gradients found = run_backward(net.model, trained, net.inputs, net.targets, strategy);
      for (std::size_t i = 0; i < trained.size(); ++i) {
        CAPTURE(seed, strategy.micro_batch, i);
        const NdArray& wanted = expected.of_tensor[i < frozen ? i : i + 1];
        const NdArray error = zip(found.of_tensor[i], wanted, std::minus<>());
        CHECK(std::sqrt(inner(error, error)) <= 1e-5 * (1 + std::sqrt(inner(wanted, wanted))));
      }
    }
  }
}

}  // namespace
}  // namespace circlet::test
