// What a training steps over: a data set's samples or, for a streaming model, the windows of its clips.
#pragma once

#include <functional>
#include <optional>

#include "jobs/session/session.h"
#include "jobs/train/clip_windows.h"
#include "jobs/train/taught_scores.h"

namespace circlet {

struct TrainingSamples {
  const Dataset& data;
  const ClipWindows* windows = nullptr;
  const TaughtScores* taught = nullptr;  // with a teacher, whose samples may lack labels

  Index size() const { return windows != nullptr ? windows->size() : data.size(); }
};

// The order is one of all the samples.
class TrainingBatch : public DataBatch {
 public:
  TrainingBatch(const TrainingSamples& samples, const SampleOrder& order, Index first, Index count,
                const EpochAugmentation& epoch = {})
      : DataBatch(samples.data, order, first, count, epoch), samples_(samples), epoch_(epoch) {}

  std::string name_of(Index run) const override;
  using DataBatch::read_input;
  void read_input(int input, Index run, std::span<float> out) const override;
  void read_target(const TargetName& target, Index run, std::span<float> out) const override;
  bool read_codes(int input, Index run, ValueRange span, std::span<std::uint8_t> out) const override;
  bool ignores_labels(int output) const override;
  double ignored_in(int output, Index run) const override;

 private:
  bool lacks_labels(int output) const {
    return samples_.taught != nullptr && samples_.data.target_kind(output) == TargetKind::None;
  }

  TrainingSamples samples_;
  EpochAugmentation epoch_;
};

// As Session::fill_cache(). The cache also takes what follows from the targets alone.
void fill_cache_from(Session& session, const TrainingSamples& samples, const BatchHooks& hooks);

// As Session::infer(), on the positions of the order from `first` on. `poll` is called ahead of each batch.
Metrics infer_from(Session& session, const TrainingSamples& samples, const SampleOrder& order, Index first,
                   std::optional<Index> batch_size, const std::function<void()>& poll);

}  // namespace circlet
