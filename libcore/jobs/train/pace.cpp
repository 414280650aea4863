#include "jobs/train/pace.h"

#include <array>
#include <cmath>

#include "jobs/probe/watch.h"
#include "jobs/session/add_objective.h"
#include "jobs/session/session.h"
#include "jobs/train/pruner.h"
#include "jobs/train/text_settings.h"

namespace circlet {
namespace {

// Work is counted in multiply-adds and not in seconds, so that the choices are the same on every machine. A core does
// about 3e10 a second.
constexpr double macs_of_a_trial = 3e10, macs_of_a_small_training = 1e12;
constexpr Index least_trial_steps = 4, most_trial_steps = 32, most_falling_trial_steps = 200;
constexpr Index least_training_steps = 50, most_training_steps = 500;
// A class predictor starts with every score near 0.01, and has far to go.
constexpr Index least_detector_steps = 200;
constexpr int most_chosen_epochs = 100;

// A language model knows most of what it needs, and soon learns a few rows by heart.
constexpr Index wanted_text_steps = 60, least_text_epochs = 2, most_text_epochs = 20;
// Where trials would take minutes. Adapters start at zero, and bear ten times the rate of the weights themselves.
constexpr double rate_for_a_decoder = 1e-4, rate_for_its_adapters = 1e-3;

constexpr std::array trial_rates{1e-6, 3e-6, 1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 1e-2, 3e-2, 1e-1, 3e-1};
// A smaller difference between two losses is chance.
constexpr double clear_share = 0.02, clear_nats = 0.005;
// Half the cross-entropy of giving every clip the same score, and the rate for a streaming model that does worse.
constexpr double loss_of_a_known_word = 0.35, rate_for_a_new_word = 3e-3;

Index batch_of(const Training& training, const TrainSettings& settings) {
  return std::min(settings.batch_size, training.samples().size());
}

Index steps_of_epoch(const Training& training, const TrainSettings& settings) {
  return (training.samples().size() - 1) / settings.batch_size + 1;
}

// The backward pass costs up to twice the forward one.
Index affordable_steps(const Training& training, const TrainSettings& settings, double macs, Index least, Index most) {
  double of_run = 1;
  for (const LoweredOperator& op : training.forward.operators) of_run += static_cast<double>(op.macs);
  const double runs = static_cast<double>(batch_of(training, settings)) / training.samples_per_run();
  return static_cast<Index>(std::clamp<double>(macs / (3 * of_run * runs), least, most));
}

bool is_costly_decoder(const Training& training) {
  return learns_text(training) && is_large_decoder(training.model, training.entry);
}

// The steps take their samples from the front of one order, and the loss is that of samples from its end. On samples
// that the steps have seen, a rate that only learns them by heart would win. A trial prunes as the training will,
// since a model that has lost weights needs a far higher rate than one that has little left to learn.
class RateTrials {
 public:
  RateTrials(const Training& training, const TrainSettings& settings, const std::function<void()>& poll)
      : training_(training),
        settings_(settings),
        poll_(poll),
        pruner_(training, settings.pruning),
        samples_(training.samples()),
        falls_(settings.schedule.curve == Schedule::Curve::Cosine),
        steps_(affordable_steps(training, settings, macs_of_a_trial, least_trial_steps,
                                falls_ ? most_falling_trial_steps : most_trial_steps)),
        judged_(std::min(steps_ / 2 * settings.batch_size, most_judged_samples(samples_.data))),
        learned_(std::max<Index>(1, samples_.size() - judged_)),
        batch_(std::min(settings.batch_size, learned_)) {}

  double first_loss() const { return loss_after(0, 0); }
  double loss_at(std::size_t rung) const { return loss_after(steps_, trial_rates[rung]); }

  // A cross-entropy near 0 can double without a class changing.
  bool is_clearly_lower(double loss, double other) const {
    return loss < other * (1 - clear_share) - (training_.losses.has_accuracy() ? clear_nats : 0);
  }

 private:
  double loss_after(Index steps, double rate) const {
    Session session(training_, *settings_.run.cluster);
    pruner_.start(session);
    if (steps == 0) pruner_.prune(session, 1, 1);
    const SampleOrder order =
        samples_.windows != nullptr ? SampleOrder::shuffled(samples_.size(), 0, 0) : watching_order(samples_.data);
    kernels::UpdateRule rule = settings_.optimizer;
    const float weight = settings_.sum_over_batch ? 1 : 1 / static_cast<float>(batch_);
    for (Index step = 0; step < steps; ++step) {
      poll_();
      pruner_.prune(session, step + 1, steps);
      rule.learning_rate = falls_ ? rate * static_cast<double>(steps - step) / static_cast<double>(steps) : rate;
      const TrainingBatch batch(samples_, order, step * batch_ % (learned_ - batch_ + 1), batch_);
      if (!std::isfinite(session.step(batch, weight, at_step(rule, step + 1))[metric::loss])) return INFINITY;
    }
    const double loss = infer_from(session, samples_, order, samples_.size() - judged_, batch_, poll_)[metric::loss];
    return std::isnan(loss) ? INFINITY : loss / static_cast<double>(judged_);
  }

  const Training& training_;
  const TrainSettings& settings_;
  const std::function<void()>& poll_;
  Pruner pruner_;
  TrainingSamples samples_;
  bool falls_;  // then a trial is a whole training in small, and ends as calmly
  Index steps_, judged_, learned_, batch_;
};

}  // namespace

Index most_judged_samples(const Dataset& data) { return std::min<Index>((data.size() + 3) / 4, 512); }

int choose_epochs(const Training& training, const TrainSettings& settings) {
  if (is_costly_decoder(training)) {
    const Index epochs = (wanted_text_steps - 1) / steps_of_epoch(training, settings) + 1;
    return static_cast<int>(std::clamp(epochs, least_text_epochs, most_text_epochs));
  }
  const Index steps =
      affordable_steps(training, settings, macs_of_a_small_training,
                       training.detector ? least_detector_steps : least_training_steps, most_training_steps);
  return static_cast<int>(
      std::clamp<Index>(steps / steps_of_epoch(training, settings), TrainSettings{}.epochs, most_chosen_epochs));
}

double choose_learning_rate(const Training& training, const TrainSettings& settings,
                            const std::function<void()>& poll) {
  // A few steps favour a higher rate than a long training can bear, so more data lowers the ceiling. Adam's steps have
  // the size of the rate, and SGD's that times the gradient, which is usually far smaller.
  const double scale = settings.optimizer.optimizer == kernels::Optimizer::Sgd ? 10 : 1;
  if (is_costly_decoder(training)) {
    return scale * (settings.lora || settings.run.adapter ? rate_for_its_adapters : rate_for_a_decoder);
  }
  const double first_rate = scale * kernels::UpdateRule{}.learning_rate;
  const double reach = settings.schedule.curve == Schedule::Curve::Cosine ? 3 : 0.3;  // the rates of an epoch, summed
  const double ceiling = scale * std::min(0.03, reach / static_cast<double>(steps_of_epoch(training, settings)));

  const RateTrials trials(training, settings, poll);
  const std::size_t first = std::ranges::lower_bound(trial_rates, first_rate * 0.9) - trial_rates.begin();
  const double at_start = trials.first_loss();
  // A short trial is won by the rate that comes soonest to one answer for all clips, and shows nothing of what follows.
  if (learns_clips(training) && training.losses.has_accuracy() && at_start > loss_of_a_known_word) {
    return scale * rate_for_a_new_word;
  }
  std::size_t rung = first;
  double loss = trials.loss_at(rung);
  while (loss <= at_start && rung + 1 < trial_rates.size() && trial_rates[rung + 1] <= ceiling * 1.1) {
    const double higher = trials.loss_at(rung + 1);
    // Far below the right rate, the loss hardly moves, and only its fall tells two rates apart.
    if (!trials.is_clearly_lower(higher, loss) && at_start - higher <= 2 * (at_start - loss)) break;
    loss = higher;
    ++rung;
  }
  // Rates that wreck the model all end alike, so the search goes on down while the loss has risen.
  while (rung <= first && rung > 0) {
    const double lower = trials.loss_at(rung - 1);
    if (!trials.is_clearly_lower(lower, loss) && !trials.is_clearly_lower(at_start, loss)) break;
    loss = lower;
    --rung;
  }
  return trial_rates[rung];
}

}  // namespace circlet
