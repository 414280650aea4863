// A decoder's loss in chunks, against plain loops, on a table that is read at both ends of the model.
#include "compile/next_token_loss.h"

#include <cmath>
#include <numeric>

#include "backends/cpu/cpu_backend.h"
#include "catch.h"
#include "memory/planner.h"
#include "passes/recompute.h"
#include "passes/reschedule.h"
#include "primitives/binary.h"
#include "primitives/constant.h"
#include "primitives/exchange.h"
#include "primitives/gather.h"
#include "primitives/matmul.h"
#include "primitives/movement.h"
#include "primitives/slot_names.h"
#include "primitives/unary.h"
#include "primitives/update.h"
#include "runtime/executor.h"

namespace circlet::test {
namespace {

struct TiedDecoder : Batch {
  static constexpr Index samples = 3, width = 4;
  static constexpr float cap = 3;

  TiedDecoder(Index length, Index tokens) : positions(length), vocabulary(tokens), table(tokens * width), bias(tokens) {
    for (std::size_t i = 0; i < table.size(); ++i) table[i] = std::sin(static_cast<float>(i * i % 1009));
    for (std::size_t i = 0; i < bias.size(); ++i) bias[i] = std::cos(static_cast<float>(i)) / 4;
  }

  Index token(Index sample, Index at) const { return (sample + at * at / 3) % vocabulary; }
  // The second sample has nothing that counts in its first chunks.
  Index label(Index sample, Index at) const {
    return at % 7 == sample || (sample == 1 && at < positions * 2 / 3) ? -1 : token(sample, at + at % 2);
  }

  Index runs() const override { return samples; }
  Index samples_per_run() const override { return 1; }
  Index samples_in(Index /*run*/) const override { return 1; }
  Index first_sample_of(Index run) const override { return run; }
  void read_input(int /*input*/, Index /*run*/, std::span<float> /*out*/) const override {}
  void read_input(int /*input*/, Index run, std::span<Index> out) const override {
    for (Index at = 0; at < positions; ++at) out[at] = token(run, at);
  }
  void read_target(const TargetName& /*target*/, Index run, std::span<float> out) const override {
    for (Index at = 0; at < positions; ++at) out[at] = static_cast<float>(label(run, at) + label_shift);
  }

  struct Built {
    Program program;
    NodeId table_gradient, bias_gradient;
  };

  // With `is_opaque`, the logits end in nodes that no chunk is built of.
  Built build(double smoothing = 0, bool is_opaque = false) const {
    Graph graph;
    const Value weights = variable(constant(graph, table, {vocabulary, width}));
    const Value offsets = variable(constant(graph, bias, {vocabulary}));
    const Value hidden = gather(weights, model_input(graph, 0, {1, positions}, Element::Integer), 0);
    const Value raw = dense(hidden, weights, {1, positions, vocabulary}) + offsets;
    Value logits = unary(kernels::Unary::Tanh, raw / scalar(raw, cap)) * scalar(raw, cap);
    if (is_opaque) logits = transpose(transpose(logits, {0, 2, 1}), {0, 2, 1});
    const Objective objective = next_token_loss(logits, smoothing);
    const auto gradients = differentiate(graph, std::array{weights.id, offsets.id}, seeds_of(objective));
    const NodeId of_table = keep(graph.value(gradients[weights.id])).id;
    const NodeId of_bias = keep(graph.value(gradients[offsets.id])).id;
    return {make_program(std::move(graph), cpu::plan_target()), of_table, of_bias};
  }

  struct Sums {
    std::vector<double> table, bias;
    double loss = 0, hits = 0, counted = 0;
  };

  void add_position(Index from, Index wanted, double smoothing, Sums& sums) const {
    std::vector<double> logits(vocabulary);
    double partition = 0;
    for (Index to = 0; to < vocabulary; ++to) {
      double raw = bias[to];
      for (Index i = 0; i < width; ++i) raw += double{table[from * width + i]} * table[to * width + i];
      logits[to] = cap * std::tanh(raw / cap);
      partition += std::exp(logits[to]);
    }
    for (Index to = 0; to < vocabulary; ++to) {
      const double target = (to == wanted ? 1 - smoothing : 0) + smoothing / static_cast<double>(vocabulary);
      const double slope = (std::exp(logits[to]) / partition - target) * (1 - std::pow(logits[to] / cap, 2));
      sums.loss += target * (std::log(partition) - logits[to]);
      sums.bias[to] += slope;
      for (Index i = 0; i < width; ++i) {
        sums.table[to * width + i] += slope * table[from * width + i];
        sums.table[from * width + i] += slope * table[to * width + i];
      }
    }
    sums.hits += std::ranges::max_element(logits) - logits.begin() == wanted ? 1 : 0;
    ++sums.counted;
  }

  Sums by_loops(double smoothing) const {
    Sums sums{std::vector<double>(table.size()), std::vector<double>(bias.size())};
    for (Index sample = 0; sample < samples; ++sample) {
      for (Index at = 0; at < positions; ++at) {
        if (label(sample, at) >= 0) add_position(token(sample, at), label(sample, at), smoothing, sums);
      }
    }
    return sums;
  }

  Index positions, vocabulary;
  std::vector<float> table, bias;
  Index label_shift = 0;
};

TEST_CASE("the next token's loss, hits and gradients are means over the tokens that count") {
  const TiedDecoder decoder(GENERATE(5, 131), 37);
  const auto [smoothing, is_opaque, recomputes] =
      GENERATE(std::tuple{0.0, false, false}, std::tuple{0.1, false, true}, std::tuple{0.0, true, false});
  const TiedDecoder::Sums expected = decoder.by_loops(smoothing);
  REQUIRE(expected.hits > 0);
  for (const Strategy& strategy : {Strategy{3, 1, 3}, Strategy{3, 1, 2}, Strategy{3, 2, 1}, Strategy{3, 2, 2, true}}) {
    auto [program, table_gradient, bias_gradient] = decoder.build(smoothing, is_opaque);
    if (recomputes) recompute(program, saved_activations(program));
    if (strategy.allows_early_updates()) update_early(program);
    const Layout layout = lay_out(program, strategy, cpu::plan_target());
    const Model model;
    Executor executor(model, program, layout);
    executor.set(step_argument::ignored_share(0), 1 - expected.counted / static_cast<double>(3 * decoder.positions));
    for (const bool trains : {true, false, true}) {
      const Metrics& metrics = trains ? executor.train(decoder, 1.0F / 3, {}) : executor.infer(decoder);
      CHECK(metrics[metric::loss] / 3 == Approx(expected.loss / expected.counted));
      CHECK(metrics[metric::correct] / 3 == Approx(expected.hits / expected.counted));
    }
    const auto worst_error = [&](NodeId id, const std::vector<double>& sums) {
      return std::transform_reduce(
          sums.begin(), sums.end(), executor.read(id).begin(), 0.0, [](double a, double b) { return a > b ? a : b; },
          [&](double sum, float got) { return std::isnan(got) ? 1 : std::abs(sum / expected.counted - got); });
    };
    CHECK(worst_error(table_gradient, expected.table) < 1e-6);
    CHECK(worst_error(bias_gradient, expected.bias) < 1e-6);
  }
}

TEST_CASE("the memory for logits does not grow with the sequence") {
  constexpr Index vocabulary = 4096;
  const auto bytes = [](Index positions) {
    return least_bytes(TiedDecoder(positions, vocabulary).build().program, {2, 1, 1}, cpu::plan_target());
  };
  CHECK(bytes(1024) - bytes(128) < 8 * vocabulary * Index{sizeof(float)});
}

TEST_CASE("a label beyond the vocabulary is an error") {
  TiedDecoder decoder(5, 37);
  decoder.label_shift = 37;
  const Program program = decoder.build().program;
  const Layout layout = lay_out(program, {3, 1, 1}, cpu::plan_target());
  const Model model;
  Executor executor(model, program, layout);
  CHECK_THROWS_WITH(executor.infer(decoder), Catch::Contains("is not one of 37 classes"));
}

}  // namespace
}  // namespace circlet::test
