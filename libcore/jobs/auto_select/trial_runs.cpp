#include "jobs/auto_select/trial_runs.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "jobs/session/session.h"
#include "primitives/update.h"

namespace circlet {
namespace {

class Trial {
 public:
  Trial(const Training& training, const TrainSettings& settings, Index batches)
      : training_(training),
        settings_(settings),
        data_(*training.data),
        parameters_(training.forward.parameters),
        order_(SampleOrder::shuffled(data_.size(), settings.seed, 0)),
        batches_(batches) {}

  // Adam moves a weight by mean(g) / sqrt(mean(g^2)). These steps leave the weights be, and those means in the moments.
  std::vector<double> scores_for_adam() const {
    const float share = 1 / static_cast<float>(batches_);
    const kernels::UpdateStep average{
        .beta1 = 1, .one_minus_beta1 = share, .beta2 = 1, .one_minus_beta2 = share, .step_size = 0, .epsilon = 1};
    Session session(training_, *settings_.cluster);
    for (Index batch = 0; batch < batches_; ++batch) run(session, batch, average);

    std::vector<double> scores;
    const auto all_moments = moments_by_parameter(training_.compiled.program.graph);
    for (const Parameter& parameter : parameters_) {
      const std::vector<NodeId>& moments = all_moments.at(parameter.variable);
      const std::span<const float> mean = session.read(moments[0]);
      const std::span<const float> power = session.read(moments[1]);
      double& score = scores.emplace_back();
      for (std::size_t i = 0; i < mean.size(); ++i) {
        score += double{mean[i]} * mean[i] / (std::sqrt(power[i]) + settings_.optimizer.epsilon);
      }
    }
    return scores;
  }

  // SGD moves a weight by g, and may have no moment to hold it. This step puts g in the weight's place, so each batch
  // starts afresh.
  std::vector<double> scores_for_sgd() const {
    const kernels::UpdateStep replace{.optimizer = kernels::Optimizer::Sgd, .weight_factor = 0, .step_size = -1};
    std::vector<double> scores(parameters_.size());
    for (Index batch = 0; batch < batches_; ++batch) {
      Session session(training_, *settings_.cluster);
      run(session, batch, replace);
      for (std::size_t i = 0; i < scores.size(); ++i) {
        for (const double gradient : session.read(parameters_[i].variable)) {
          scores[i] += gradient * gradient / static_cast<double>(batches_);
        }
      }
    }
    return scores;
  }

  double late_loss() const {
    const Index early = batches_ / 2;
    Session session(training_, *settings_.cluster);
    double sum = 0;
    for (Index batch = 0; batch < batches_; ++batch) {
      const double loss = run(session, batch, at_step(settings_.optimizer, batch + 1));
      if (batch >= early) sum += loss;
    }
    return sum / static_cast<double>(batches_ - early);
  }

 private:
  // Returns the batch's loss. Data that is shorter than the trial is gone through again.
  double run(Session& session, Index batch, const kernels::UpdateStep& step) const {
    const Index count = std::min(settings_.batch_size, data_.size());
    const Index first = batch % (data_.size() / count) * count;
    const float weight = settings_.sum_over_batch ? 1 : 1 / static_cast<float>(count);
    return session.step(DataBatch(data_, order_, first, count), weight, step).loss * weight;
  }

  const Training& training_;
  const TrainSettings& settings_;
  const Dataset& data_;
  const std::vector<Parameter>& parameters_;
  SampleOrder order_;
  Index batches_;
};

}  // namespace

std::vector<double> score_parameters(const Training& training, const TrainSettings& settings, Index batches) {
  const Trial trial(training, settings, batches);
  std::vector<double> scores =
      settings.optimizer.optimizer == kernels::Optimizer::Sgd ? trial.scores_for_sgd() : trial.scores_for_adam();
  if (!std::ranges::all_of(scores, [](double score) { return std::isfinite(score); })) {
    fail(Code::Diverged, "@auto_select cannot compare the layers: a gradient is not finite before the first step");
  }
  return scores;
}

double loss_after_trial(const Training& training, const TrainSettings& settings, Index steps) {
  const double loss = Trial(training, settings, steps).late_loss();
  return std::isfinite(loss) ? loss : std::numeric_limits<double>::infinity();
}

}  // namespace circlet
