#include <barrier>
#include <cstring>
#include <random>

#include "backends/cpu/cpu_backend.h"
#include "catch.h"
#include "graph/primitive.h"
#include "memory/over_budget.h"
#include "memory/plan_search.h"
#include "runtime/executor.h"
#include "support/model_builder.h"
#include "support/random_model.h"

namespace circlet::test {
namespace {

// Fills each buffer with NaNs as it dies, so that a read after its planned lifetime cannot go unnoticed.
class Poisoner : public NodeObserver {
 public:
  Poisoner(const Compiled& compiled, const Executor& executor)
      : program_(compiled.program), layout_(compiled.layout), executor_(executor), meeting_(layout_.strategy.threads) {}

  void started(int /*thread*/, int /*position*/) override {}

  void finished(int thread, int position, double /*samples*/) override {
    const bool alone = program_.in_pass(position) && !layout_.strategy.share_operators;
    if (!alone) meeting_.arrive_and_wait();
    for (int index = 0; (alone || thread == 0) && index < std::ssize(layout_.lifetimes.buffers); ++index) {
      const Lifetime& buffer = layout_.lifetimes.buffers[index];
      // What an outer phase made is used again by the next micro-batch or step.
      const int phase_begin = program_.in_pass(position) ? program_.pass_begin : program_.step_begin;
      if (buffer.interval.last != position || buffer.interval.first < phase_begin) continue;
      std::memset(executor_.memory().address(index, alone ? thread : 0), 0xff, buffer.interval.bytes);
    }
    if (!alone) meeting_.arrive_and_wait();
  }

 private:
  const Program& program_;
  const Layout& layout_;
  const Executor& executor_;
  std::barrier<> meeting_;
};

std::vector<float> train(const RandomModel& random, const TrainingGraph& graph, const Compiled& compiled) {
  Executor executor(random.model, compiled.program, compiled.layout);
  Poisoner poisoner(compiled, executor);
  executor.observe(&poisoner);
  const auto batch = batch_of(random.inputs, random.targets);
  for (Index step = 1; step <= 3; ++step) executor.train(*batch, 0.1F, at_step(graph.rule, step));
  std::vector<float> weights;
  for (const Parameter& parameter : graph.parameters) {
    std::ranges::copy(executor.variable(parameter.variable), std::back_inserter(weights));
  }
  return weights;
}

Index least_budget(const Program& program, PlanRequest request) {
  request.budget = 1;
  try {
    plan_program(program, request, cpu::plan_target());
  } catch (const OverBudget& error) {
    return error.least_bytes;
  }
  return 0;
}

TEST_CASE("random graphs train to the unbounded result under random budgets") {
  std::string savings_seen;
  for (unsigned seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    std::mt19937 dice(seed);
    const RandomModel random = random_model(seed, 12, 1 + static_cast<int>(dice() % 6));
    std::vector<TensorRef> trained = random.constants;
    if (seed % 2 == 1) trained.resize(std::min<std::size_t>(trained.size(), 2));  // frozen layers bring bit masks
    if (trained.empty()) continue;
    const kernels::UpdateRule rule{.optimizer = kernels::Optimizer::Sgd, .learning_rate = 0.01, .momentum = 0.5};
    const TrainingGraph graph = training_graph(random.model, trained, random.inputs, random.targets, rule,
                                               seed % 5 == 0 ? std::optional(0.5) : std::nullopt);
    PlanRequest request{std::ssize(random.inputs), 1 + static_cast<int>(dice() % 3)};
    const Compiled unbounded = plan_program(graph.program, request, cpu::plan_target());
    const std::vector<float> expected = train(random, graph, unbounded);
    const Index least = least_budget(graph.program, request);
    REQUIRE(least > 0);
    const Index room = std::max<Index>(unbounded.layout.total_bytes() - least, 1);

    for (const Index budget : {least, least + static_cast<Index>(dice() % room)}) {
      request.budget = budget;
      const Compiled bounded = plan_program(graph.program, request, cpu::plan_target());
      REQUIRE(bounded.layout.total_bytes() <= budget);
      for (const std::string& saving : bounded.savings) savings_seen += saving;
      const auto is_close = [](float a, float b) { return std::abs(a - b) <= 1e-5F * (1 + std::abs(b)); };
      REQUIRE(std::ranges::equal(train(random, graph, bounded), expected, is_close));

      // On graphs this small the planner drops threads before it shares operators, so that is tried here.
      Compiled shared = bounded;
      Strategy sharing = bounded.layout.strategy;
      sharing.threads = 3;
      sharing.share_operators = true;
      shared.layout = lay_out(shared.program, sharing, cpu::plan_target());
      REQUIRE(std::ranges::equal(train(random, graph, shared), expected, is_close));
    }
  }
  for (const char* saving : {" threads", "micro-batch of", "transposed", "bit masks", "recomputed"}) {
    CAPTURE(saving);
    CHECK(savings_seen.find(saving) != std::string::npos);
  }
}

TEST_CASE("a deep residual network is recomputed block by block") {
  constexpr Index blocks = 64, rows = 64, width = 8, inner = 24;
  const auto waves = [](const Shape& shape) {
    return tabulate(shape, [](const Shape& at) { return std::sin(static_cast<double>(at[0] * at[0] + at[1])) / 8; });
  };
  ModelBuilder net;
  RandomModel deep{.inputs = {{waves({rows, width})}}, .targets = {{filled({rows, width})}}};
  const auto dense = [&](int x, const Shape& shape) {
    const int weights = net.constant(waves(shape));
    deep.constants.push_back({0, weights});
    return net.op("FULLY_CONNECTED", {x, weights, -1}, {"FullyConnectedOptions", {}});
  };
  int x = net.input({rows, width});
  for (Index block = 0; block < blocks; ++block) {
    const int gate = net.op("TANH", {dense(x, {inner, width})});
    const int gated = net.op("MUL", {gate, dense(x, {inner, width})}, {"MulOptions", {}});
    x = net.op("ADD", {x, dense(gated, {width, inner})}, {"AddOptions", {}});
  }
  net.output(x);
  deep.model = net.model();
  const kernels::UpdateRule rule{.optimizer = kernels::Optimizer::Sgd, .learning_rate = 0.01};
  const TrainingGraph graph = training_graph(deep.model, deep.constants, deep.inputs, deep.targets, rule);
  const Compiled unbounded = plan_program(graph.program, {1, 1}, cpu::plan_target());

  PlanRequest request{1, 1};
  request.budget = unbounded.layout.total_bytes() / 4;
  const Compiled bounded = plan_program(graph.program, request, cpu::plan_target());
  const auto macs = [](const Program& program) {
    Index sum = 0;
    for (const NodeId id : program.order) sum += program.graph[id].primitive->traits.macs;
    return sum;
  };
  CHECK(macs(bounded.program) < macs(unbounded.program) * 4 / 3);
  CHECK(train(deep, graph, bounded) == train(deep, graph, unbounded));
}

}  // namespace
}  // namespace circlet::test
