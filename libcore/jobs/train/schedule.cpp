#include "jobs/train/schedule.h"

#include <cmath>
#include <numbers>

namespace circlet {

double learning_rate_at(const TrainSettings& settings, Index step, Index steps_per_epoch) {
  const Schedule& schedule = settings.schedule;
  const auto ratio = [](Index a, Index b) { return static_cast<double>(a) / static_cast<double>(b); };
  double rate = settings.optimizer.learning_rate;
  if (schedule.curve == Schedule::Curve::Step) {
    const Index drops = (step - 1) / steps_per_epoch / schedule.step_epochs;
    rate *= std::pow(schedule.step_factor, drops);
  }
  if (step <= schedule.warmup_steps) return rate * ratio(step, schedule.warmup_steps);
  if (schedule.curve != Schedule::Curve::Cosine) return rate;
  const Index falling_steps = settings.epochs * steps_per_epoch - schedule.warmup_steps;
  return rate * (1 + std::cos(std::numbers::pi * ratio(step - 1 - schedule.warmup_steps, falling_steps))) / 2;
}

}  // namespace circlet
