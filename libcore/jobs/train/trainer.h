// The training loop.
#pragma once

#include "jobs/train/checkpoint_file.h"
#include "jobs/train/pruner.h"
#include "jobs/train/range_observer.h"
#include "jobs/train/train.h"
#include "jobs/train/training_state.h"
#include "runtime/profiler.h"

namespace circlet {

// Over epochs and steps, with its validation and checkpoints. The arguments outlive it.
class Trainer {
 public:
  // `source` is the model as the user gave it. Resumes from the checkpoint if the settings say so.
  Trainer(const CheckpointSource& source, const Training& training, const TrainSettings& settings,
          TrainObserver& observer, const Warn& warn);

  // Throws Interrupted, after saving, when the observer wants to stop.
  TrainResult train();

 private:
  void open_checkpoint(const std::string& path, const Warn& warn);
  void resume(const std::string& path);
  void announce(const Plan& plan) const;
  void fill_cache();
  void take_steps();
  void finish_epoch();
  void stop_if_asked();
  void save_if_due();
  void save();
  void note_best(int finished);

  int epoch() const { return static_cast<int>(progress_.epochs.size()) + 1; }
  bool is_finished() const;
  Model result_model();
  Model model_so_far() const;
  EpochReport report_of(int epoch) const;
  std::optional<double> accuracy(double correct, Index samples) const;

  const CheckpointSource& source_;
  const Training& training_;
  const TrainSettings& settings_;
  TrainObserver& observer_;
  Cluster& cluster_;
  const TrainingSamples samples_;
  const std::optional<TextTotals> text_;
  const Index steps_per_epoch_;
  const Pruner pruner_;
  int pruning_epochs_ = settings_.epochs;  // that the run began with
  Session session_;
  TrainingState state_;
  RangeObserver ranges_;
  std::optional<Profiler> profiler_;

  Checkpoint::Progress progress_;
  int best_epoch_ = 0;  // of the finished and fully pruned ones, the first with the lowest loss; 0 if there is none
  std::optional<CheckpointFile> checkpoint_;  // only in the first process of a cluster
  bool is_saved_ = true;                      // nothing has happened since the last checkpoint
  std::optional<Model> final_model_;          // whose class means are measured once
};

}  // namespace circlet
