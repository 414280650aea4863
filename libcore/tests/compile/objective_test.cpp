// An objective that is built of ordinary nodes, with targets of its own and a denominator of the whole batch.
#include <cmath>

#include "backends/cpu/cpu_backend.h"
#include "catch.h"
#include "compile/objective.h"
#include "memory/plan_search.h"
#include "passes/reschedule.h"
#include "primitives/binary.h"
#include "primitives/constant.h"
#include "primitives/exchange.h"
#include "primitives/loss.h"
#include "primitives/reduction.h"
#include "primitives/unary.h"
#include "primitives/update.h"
#include "runtime/executor.h"

namespace circlet::test {
namespace {

// Two samples a run, of three numbers each. The last run is padded.
class MaskedRows : public Batch {
 public:
  static constexpr Index samples = 9, width = 3;
  static float x(Index sample, Index i) { return std::sin(static_cast<float>(sample * width + i)); }
  static float wanted(Index sample, Index i) { return std::cos(static_cast<float>(sample + i)); }
  static float counts(Index sample, Index /*i*/ = 0) { return sample % 3 == 1 ? 0 : 1; }

  Index runs() const override { return (samples + 1) / 2; }
  Index samples_per_run() const override { return 2; }
  Index samples_in(Index run) const override { return std::min<Index>(2, samples - 2 * run); }
  Index first_sample_of(Index run) const override { return 2 * run; }
  void read_input(int /*input*/, Index run, std::span<float> out) const override { fill(x, run, out); }
  void read_input(int /*input*/, Index /*run*/, std::span<Index> /*out*/) const override {}
  void read_target(const TargetName& target, Index run, std::span<float> out) const override {
    fill(target.part == "mask" ? counts : wanted, run, out);
  }

 private:
  static void fill(float (*element)(Index, Index), Index run, std::span<float> out) {
    const Index size = std::ssize(out) / 2;
    for (Index i = 0; i < 2 * size; ++i) out[i] = element(2 * run + i / size, i % size);
  }
};

Objective masked_error(Value output) {
  Graph& graph = *output.graph;
  const Value mask = model_target(graph, {0, "mask"}, one_per_row(output.shape()));
  const Value error = square(output - model_target(graph, {0}, output.shape())) * mask;
  return {summed("labelled", mask), largest("worst", error),
          minimized("error", error / maximum(argument(graph, "all labelled"), scalar(mask, 1)))};
}

TEST_CASE("an objective of plain nodes gives named metrics and a gradient that can be read") {
  const std::vector<float> weights{0.5F, -1, 2};
  constexpr double labelled = 6;
  double loss = 0, worst = 0;
  std::vector<double> expected(MaskedRows::width);
  for (Index sample = 0; sample < MaskedRows::samples; ++sample) {
    for (Index i = 0; i < MaskedRows::width; ++i) {
      const double x = MaskedRows::x(sample, i);
      const double difference = (x * weights[i] - MaskedRows::wanted(sample, i)) * MaskedRows::counts(sample);
      loss += difference * difference / labelled;
      worst = std::max(worst, difference * difference);
      expected[i] += 2 * difference * x / labelled;
    }
  }

  Graph graph;
  const Value w = variable(constant(graph, weights, {3}));
  const Objective objective = masked_error(model_input(graph, 0, {2, 3}, Element::Real) * w);
  const Value gradient = keep(graph.value(differentiate(graph, std::array{w.id}, seeds_of(objective))[w.id]));
  // What comes after a kept value must not take its memory.
  const Value doubled = sum_over_steps(affine(gradient, 2)), squares = sum_over_steps(gradient, true);
  measure_squared_norms("norms", std::array{gradient});
  Program program = make_program(graph, {.backend = cpu::backend()});

  const MaskedRows batch;
  const Strategy strategy = GENERATE(Strategy{5, 1, 5}, Strategy{5, 1, 2}, Strategy{5, 2, 1}, Strategy{5, 2, 2, true});
  if (strategy.allows_early_updates()) update_early(program);
  const Layout layout = lay_out(program, strategy, cpu::plan_target());
  const Model model;
  Executor executor(model, program, layout);
  const double counted = executor.infer(batch)["labelled"];
  CHECK(counted == labelled);
  executor.set("all labelled", static_cast<float>(counted));

  for (int step = 1; step <= 2; ++step) {
    const Metrics& metrics = executor.train(batch, 1, {});
    CHECK(metrics[metric::loss] == Approx(loss));
    CHECK(metrics["error"] == Approx(loss));
    CHECK(metrics["worst"] == Approx(worst));
    double norm = 0;
    for (std::size_t i = 0; i < expected.size(); ++i) {
      CHECK(executor.read(gradient.id)[i] == Approx(expected[i]));
      CHECK(executor.read(doubled.id)[i] == Approx(2 * step * expected[i]));
      CHECK(executor.read(squares.id)[i] == Approx(step * expected[i] * expected[i]));
      norm += expected[i] * expected[i];
    }
    CHECK(metrics["norms"] == Approx(norm));
  }
  CHECK_THROWS_AS(executor.read(objective.back().seed->value), Error);
}

}  // namespace

}  // namespace circlet::test
