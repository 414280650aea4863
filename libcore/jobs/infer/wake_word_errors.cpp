#include "jobs/infer/wake_word_errors.h"

#include <cmath>

#include "data/wake_word.h"
#include "jobs/infer/call_scores.h"
#include "jobs/session/class_name.h"

namespace circlet {

std::optional<double> WakeWordErrors::false_accepts_per_hour(const AtThreshold& row) const {
  if (other_seconds == 0) return std::nullopt;
  return static_cast<double>(row.false_accepts) * 3600 / other_seconds;
}

std::optional<double> WakeWordErrors::miss_rate(const AtThreshold& row) const {
  if (word_clips == 0) return std::nullopt;
  return static_cast<double>(row.misses) / static_cast<double>(word_clips);
}

ActivationTally::ActivationTally(const Dataset& data, Index width, Index skipped)
    : data_(data),
      width_(width),
      word_class_(width == 1 ? 1 : wake_word_class(data.class_names())),
      skipped_(skipped),
      refractory_calls_(std::llround(refractory_seconds / data.seconds_per_call())),
      clips_(data.size()) {}

void ActivationTally::add(Index clip, Index call, std::span<const float> scores) {
  if (call < skipped_) return;
  const float score = scores[width_ == 1 ? 0 : word_class_];
  for (std::size_t i = 0; i < thresholds.size() && score > thresholds[i]; ++i) {
    Activations& so_far = clips_[clip][i];
    if (call >= so_far.next_call) so_far = {so_far.count + 1, call + refractory_calls_};
  }
}

WakeWordErrors ActivationTally::errors() const {
  WakeWordErrors result{.name = name_or_number(data_.class_names(), word_class_)};
  for (const double threshold : thresholds) result.rows.push_back({threshold});
  std::vector<float> target(width_);
  Index other_calls = 0;
  for (Index clip = 0; clip < data_.size(); ++clip) {
    data_.read_target(0, clip, target);
    const bool has_word = target[width_ == 1 ? 0 : word_class_] > 0.5F;
    result.word_clips += has_word ? 1 : 0;
    other_calls += has_word ? 0 : data_.calls(clip) - skipped_;
    for (std::size_t i = 0; i < thresholds.size(); ++i) {
      const Index count = clips_[clip][i].count;
      result.rows[i].misses += has_word && count == 0 ? 1 : 0;
      result.rows[i].false_accepts += has_word ? 0 : count;
    }
  }
  result.other_seconds = static_cast<double>(other_calls) * data_.seconds_per_call();
  return result;
}

}  // namespace circlet
