// What watches a run of `train`: for a signal to stop, and to tell the terminal, the logs and any host how it goes.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cli/request.h"
#include "commands/train/tensorboard_log.h"
#include "commands/train/training_log.h"
#include "commands/train_config_output.h"
#include "io/file_watch.h"
#include "jobs/train/train.h"
#include "term/progress.h"

namespace circlet::app {

class SignalWatcher : public TrainObserver {
 public:
  explicit SignalWatcher(const Request& request) : has_checkpoint_(request.settings.checkpoint.path.has_value()) {}

  void started(const TrainStart& start) override;
  bool wants_to_stop() override;

 private:
  bool has_checkpoint_;
};

class Reporter : public SignalWatcher {
 public:
  Reporter(const Request& request, TrainSettings settings, TrainConfigOutput& config, FileWatch& source)
      : SignalWatcher(request), request_(request), settings_(std::move(settings)), config_(config), source_(source) {}

  void started(const TrainStart& start) override;
  void taught(Index samples_so_far, Index samples) override;
  void cached(Index samples_so_far) override;
  void stepped(const StepReport& step) override;
  void finished_epoch(const EpochReport& epoch) override;
  void saving() override { source_.require_unchanged(); }

  // Once the run has started, with none left open.
  const TrainSettings& settings() const { return settings_; }
  const std::vector<FrozenConstant>& frozen() const { return frozen_; }
  // That of --report.
  std::string page(const TrainResult& result) const;

 private:
  const Request& request_;
  TrainSettings settings_;
  std::vector<FrozenConstant> frozen_;
  TrainConfigOutput& config_;
  FileWatch& source_;
  bool is_caching_ = false;
  Index taught_quarter_ = -1;
  Index steps_per_epoch_ = 1;
  std::vector<std::pair<Index, double>> step_losses_;
  std::optional<TrainingLog> log_;
  std::optional<TensorBoardLog> board_;
  std::optional<ProgressDisplay> display_;
};

}  // namespace circlet::app
