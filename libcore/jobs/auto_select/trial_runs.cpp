#include "jobs/auto_select/trial_runs.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "jobs/session/session.h"
#include "memory/over_budget.h"
#include "primitives/update.h"

namespace circlet {
namespace {

class Trial {
 public:
  Trial(const Training& training, const TrainSettings& settings)
      : samples_(training.samples()),
        count_(std::min(settings.batch_size, samples_.size())),
        weight_(settings.sum_over_batch ? 1 : 1 / static_cast<float>(count_)),
        order_(SampleOrder::shuffled(samples_.size(), settings.seed, 0)),
        session_(training, *settings.run.cluster) {}

  // Data that is shorter than the trial is gone through again.
  const Metrics& step(Index batch, const kernels::UpdateStep& update = {}) {
    const Index first = batch % (samples_.size() / count_) * count_;
    return session_.step(TrainingBatch(samples_, order_, first, count_), weight_, update);
  }

  float weight() const { return weight_; }
  const Session& session() const { return session_; }

 private:
  TrainingSamples samples_;
  Index count_;
  float weight_;
  SampleOrder order_;
  Session session_;
};

// This needs no more at once than the training does, but the allocator may pack it a little worse.
Training plan_scoring(const Prepared& prepared, TrainSettings settings, const GradientUse& use) {
  try {
    return compile_gradients(prepared, settings, use);
  } catch (const OverBudget& refusal) {
    settings.run.memory_budget = refusal.least_bytes;
    return compile_gradients(prepared, settings, use);
  }
}

// Adam moves a weight by mean(g) / sqrt(mean(g^2)). The two sums are nodes, so they take the room of its moments, and
// no gradient has to outlast its layer's turn.
ScoredParameters score_for_adam(const Prepared& prepared, const TrainSettings& settings, Index batches) {
  struct Sums {
    NodeId plain, squared;
  };
  std::vector<Sums> all_sums;
  ScoredParameters result{plan_scoring(prepared, settings, [&](std::span<const Value> gradients) {
    all_sums.clear();
    for (const Value g : gradients) all_sums.push_back({sum_over_steps(g).id, sum_over_steps(g, true).id});
  })};
  Trial trial(result.training, settings);
  for (Index batch = 0; batch < batches; ++batch) trial.step(batch);

  const double share = 1 / static_cast<double>(batches);
  for (const Sums& sums : all_sums) {
    const std::span<const float> plain = trial.session().read(sums.plain), squared = trial.session().read(sums.squared);
    double& score = result.scores.emplace_back();
    for (std::size_t i = 0; i < plain.size(); ++i) {
      const double mean = plain[i] * share;
      score += mean * mean / (std::sqrt(squared[i] * share) + settings.optimizer.epsilon);
    }
  }
  return result;
}

// SGD moves a weight by g.
ScoredParameters score_for_sgd(const Prepared& prepared, const TrainSettings& settings, Index batches) {
  static constexpr std::string_view norms = "squared norms";
  ScoredParameters result{plan_scoring(
      prepared, settings, [](std::span<const Value> gradients) { measure_squared_norms(norms, gradients); })};
  Trial trial(result.training, settings);
  Metrics sums = trial.step(0);
  for (Index batch = 1; batch < batches; ++batch) sums += trial.step(batch);
  for (const double sum : sums.all(norms)) result.scores.push_back(sum / static_cast<double>(batches));
  return result;
}

}  // namespace

ScoredParameters score_parameters(const Prepared& prepared, const TrainSettings& settings, Index batches) {
  const bool is_sgd = settings.optimizer.optimizer == kernels::Optimizer::Sgd;
  ScoredParameters result = (is_sgd ? score_for_sgd : score_for_adam)(prepared, settings, batches);
  if (!std::ranges::all_of(result.scores, [](double score) { return std::isfinite(score); })) {
    fail(Code::Diverged, "@auto_select cannot compare the layers: a gradient is not finite before the first step");
  }
  return result;
}

double loss_after_trial(const Training& training, const TrainSettings& settings, Index steps) {
  const Index early = steps / 2;
  Trial trial(training, settings);
  double sum = 0;
  for (Index batch = 0; batch < steps; ++batch) {
    const double loss = trial.step(batch, at_step(settings.optimizer, batch + 1))[metric::loss] * trial.weight();
    if (batch >= early) sum += loss;
  }
  return std::isfinite(sum) ? sum / static_cast<double>(steps - early) : std::numeric_limits<double>::infinity();
}

}  // namespace circlet
