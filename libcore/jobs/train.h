#pragma once

#include <optional>
#include <span>
#include <vector>

#include "graph/diagnostic.h"
#include "graph/model.h"
#include "jobs/evaluate.h"
#include "jobs/settings.h"
#include "memory/plan.h"

namespace circlet {

// The plan that train() executes under the same settings. `samples` stands in for data, and both may be absent.
// `selected` receives what would train.
Plan plan_training(const Model& model, const TrainSettings& settings, std::optional<Index> samples, const Warn& warn,
                   std::vector<ConstantUse>* selected = nullptr);

struct TrainStart {
  const Plan* plan = nullptr;
  kernels::Loss loss = kernels::Loss::MeanSquaredError;  // of the first output that has a target
  Index samples = 0;
  Index steps_per_epoch = 0;
  Index trained_parameters = 0;
  std::span<const ConstantUse> selected;
};

// Steps and epochs count from 1, and steps run on across epochs.
struct StepReport {
  Index step = 0;
  int epoch = 0;
  Index samples = 0;  // in this batch
  double loss = 0;    // before the update
};

struct EpochReport {
  int epoch = 0;
  double loss = 0;
  std::optional<double> accuracy, val_loss, val_accuracy;
  double seconds = 0;
  double samples_per_second = 0;
};

// Called on the thread that called train(). Throwing from any of these ends the run.
class TrainObserver {
 public:
  virtual ~TrainObserver() = default;
  virtual void started(const TrainStart& /*start*/) {}
  // While the outputs of frozen layers are cached, ahead of the first step.
  virtual void cached(Index /*samples_so_far*/) {}
  virtual void stepped(const StepReport& /*step*/) {}
  virtual void finished_epoch(const EpochReport& /*epoch*/) {}
};

// One node's work over the whole run, summed over the threads.
struct NodeProfile {
  std::string op;  // the operator that it belongs to, if any
  std::string_view kind;
  std::string_view phase;  // "forward", "backward" or "update"
  double seconds = 0;
  double flops = 0;  // of its matrix products and convolutions, by their definition
};

struct TrainResult {
  Model model;
  std::vector<EpochReport> epochs;
  double samples_per_second = 0;
  Plan plan;
  int kept_epoch = 0;  // whose weights the model has
  // Of the model, on the validation data or else the training data, if the settings ask for it.
  std::optional<Evaluation> evaluation;
  std::vector<NodeProfile> profile;  // if the settings ask for it
};

TrainResult train(const Model& model, const TrainSettings& settings, TrainObserver& observer, const Warn& warn);

}  // namespace circlet
