#include "memory/frozen_front.h"

#include "backends/cpu/cpu_backend.h"
#include "catch.h"
#include "memory/plan_search.h"
#include "runtime/executor.h"
#include "runtime/profiler.h"
#include "support/random_model.h"

namespace circlet::test {
namespace {

struct CachedRun {
  std::vector<float> weights;
  double front_samples = 0;  // that went through the front's first node
};

CachedRun train_epochs(const RandomModel& random, const TrainingGraph& graph, const Compiled& compiled) {
  Executor executor(random.model, compiled.program, compiled.layout);
  Profiler profiler(compiled.program, compiled.layout.strategy.threads);
  executor.observe(&profiler);
  const auto batch = batch_of(random.inputs, random.targets);
  if (compiled.program.cache_nodes > 0) executor.fill_cache(*batch);
  for (Index step = 1; step <= 3; ++step) executor.train(*batch, 0.1F, at_step(graph.rule, step));
  const std::span<const float> weights = executor.variable(graph.parameters[0].variable);
  return {{weights.begin(), weights.end()}, profiler.total(compiled.program.pass_begin).samples};
}

TEST_CASE("a cached frozen front runs once and gives the same weights") {
  constexpr int samples = 5;
  int cached_models = 0;
  for (unsigned seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    const RandomModel random = random_model(seed, 10, samples);
    if (random.constants.empty()) continue;
    const TrainingGraph graph = training_graph(random.model, {random.constants.back()}, random.inputs, random.targets,
                                               {.optimizer = kernels::Optimizer::Sgd, .learning_rate = 0.01});
    PlanRequest request{samples, 1 + static_cast<int>(seed % 2), 2};
    const CachedRun plain = train_epochs(random, graph, plan_program(graph.program, request, cpu::plan_target()));
    request.repeated_samples = samples;
    const Compiled compiled = plan_program(graph.program, request, cpu::plan_target());
    if (compiled.program.cache_nodes == 0) continue;
    ++cached_models;
    const CachedRun cached = train_epochs(random, graph, compiled);
    CHECK(cached.front_samples == samples);
    CHECK_THAT(cached.weights, Catch::Matchers::Approx(plain.weights).margin(1e-6));
    CHECK_FALSE(with_frozen_cache(graph.program, frozen_cache_cap));

    // A budget that has no room for the cache does without it.
    request.budget = compiled.layout.total_bytes();
    request.repeated_samples = request.budget;
    CHECK(plan_program(graph.program, request, cpu::plan_target()).program.cache_nodes == 0);
  }
  CHECK(cached_models >= 10);
}

}  // namespace
}  // namespace circlet::test
