// The train job, and the plan that it will execute.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "base/diagnostic.h"
#include "data/text_runs.h"
#include "jobs/infer/evaluate.h"
#include "jobs/review/review.h"
#include "jobs/train/frozen_constants.h"
#include "jobs/train/rescaled_outputs.h"
#include "jobs/train/zero_count.h"
#include "memory/plan.h"
#include "model/model.h"
#include "runtime/profiler.h"
#include "settings/settings.h"

namespace circlet {

// The plan that train() executes under the same settings. `samples` stands in for data, and both may be absent.
// `selected` receives what would train.
Plan plan_training(const Model& model, TrainSettings settings, std::optional<Index> samples, const Warn& warn,
                   std::vector<ConstantUse>* selected = nullptr);

struct TrainStart {
  const Plan* plan = nullptr;
  const TrainSettings* settings = nullptr;               // with none left open
  kernels::Loss loss = kernels::Loss::MeanSquaredError;  // of the first output that has a target
  Index samples = 0;
  Index validation_samples = 0;
  Index steps_per_epoch = 0;
  Index resumed_step = 0;  // the last one that the checkpoint holds
  Index trained_parameters = 0;
  std::span<const ConstantUse> selected;
  std::span<const std::string> class_names;
  std::vector<FrozenConstant> frozen_by_rule;
  std::string_view objective;      // its name, where `loss` does not say it
  std::optional<TextTotals> text;  // of the samples, if they are text
  Index longest_row = 0;           // in tokens, of those and the validation data
  // With the weights of the last step, ready to deploy. For use within the observer's later calls.
  std::function<Model()> model_so_far;
};

// Steps and epochs count from 1, and steps go on across epochs.
struct StepReport {
  Index step = 0;
  int epoch = 0;
  Index samples = 0;  // in this batch
  double loss = 0;    // before the update
  double learning_rate = 0;
  std::optional<Index> tokens;  // of the batch's rows of text, whether they count or not
};

struct EpochReport {
  int epoch = 0;
  double loss = 0;
  std::optional<double> accuracy, val_loss, val_accuracy;
  double seconds = 0;
  double samples_per_second = 0;
  std::optional<double> agreement, val_agreement;  // with a teacher's classes, where there are no labels
  std::optional<double> tokens_per_second;
};

// Called on the thread that called train(). Throwing from any of these ends the training.
class TrainObserver {
 public:
  virtual ~TrainObserver() = default;
  virtual void started(const TrainStart& /*start*/) {}
  // While a teacher runs on the data, ahead of started().
  virtual void taught(Index /*samples_so_far*/, Index /*samples*/) {}
  // While the outputs of frozen layers are cached, ahead of the first step.
  virtual void cached(Index /*samples_so_far*/) {}
  virtual void stepped(const StepReport& /*step*/) {}
  virtual void finished_epoch(const EpochReport& /*epoch*/) {}
  // Ahead of each checkpoint, while the last one is still whole.
  virtual void saving() {}
  // Asked between steps. The training then saves its checkpoint, if it has one, and throws Interrupted.
  virtual bool wants_to_stop() { return false; }
};

struct TrainResult {
  Model model;
  Bytes adapter_file;  // as .safetensors, the adapters that are merged into it; empty without any
  std::vector<EpochReport> epochs;
  double samples_per_second = 0;
  std::optional<double> tokens_per_second;
  Plan plan;
  int kept_epoch = 0;  // whose weights the model has
  // Of the model, on the validation data or else the training data, if the settings ask for it or it is requantized.
  std::optional<Evaluation> evaluation;
  Review review;                            // of the same samples, if the settings ask for the evaluation
  bool is_requantized = false;              // so the file may round a little otherwise than training did
  std::optional<ErrorThreshold> threshold;  // of an autoencoder, from that evaluation
  std::vector<RescaledOutput> rescaled_outputs;
  std::optional<ZeroCount> zeros;  // of the large layers' weights, if the settings prune or hold them
  bool evaluated_on_validation = false;
  std::vector<NodeProfile> profile;         // if the settings ask for it
  std::optional<DataProfile> data_profile;  // likewise
};

TrainResult train(const Model& model, TrainSettings settings, TrainObserver& observer, const Warn& warn);

}  // namespace circlet
