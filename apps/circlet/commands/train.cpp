#include "jobs/train.h"

#include <cmath>
#include <utility>

#include "cli/flag_groups.h"
#include "commands/auto_selection.h"
#include "commands/commands.h"
#include "commands/model_output.h"
#include "commands/run_files.h"
#include "commands/train_config_output.h"
#include "kernels/cpu.h"
#include "report/diagnostics.h"
#include "report/plan_report.h"
#include "report/profile_report.h"
#include "report/progress.h"
#include "report/terminal.h"
#include "report/text.h"
#include "report/training_log.h"
#include "report/units.h"

namespace circlet::app {
namespace {

class Reporter : public TrainObserver {
 public:
  Reporter(const Request& request, TrainConfigOutput& config) : request_(request), config_(config) {}

  void started(const TrainStart& start) override {
    throw_if_interrupted();
    config_.describe(start.selected);
    // Opened only now, so that a run that is refused leaves an earlier log as it was.
    if (request_.log_path) log_.emplace(*request_.log_path);
    announce(start);
    const bool draws_bar = request_.verbosity != Verbosity::Quiet && terminal(Stream::Err).interactive;
    display_.emplace(request_.settings.epochs, start.steps_per_epoch, draws_bar);
  }

  void cached(Index /*samples_so_far*/) override {
    if (!std::exchange(is_caching_, true)) log_progress("Running the frozen layers once, and caching their outputs");
    throw_if_interrupted();
  }

  void stepped(const StepReport& step) override {
    if (log_) log_->write(step);
    display_->stepped(step);
    throw_if_interrupted();
  }

  void finished_epoch(const EpochReport& epoch) override {
    if (log_) log_->write(epoch);
    display_->finished_epoch(epoch);
  }

 private:
  void announce(const TrainStart& start) const {
    const TrainSettings& settings = request_.settings;
    log_progress(fmt::format("Training {} on {}", counted(start.trained_parameters, "parameter"),
                             counted(start.samples, "sample")));
    log_progress(fmt::format("Settings: {} loss, {}, learning rate {:g}, batches of {}",
                             word_for(loss_choices(), start.loss),
                             word_for(optimizer_choices(), settings.optimizer.optimizer),
                             settings.optimizer.learning_rate, settings.batch_size));
    log_progress("Plan: " + plan_summary(*start.plan));
    for (const std::string& note : plan_notes(*start.plan, PlanMode::Train)) log_progress(note);
    log_detail(fmt::format("{} an epoch, {}, {} kernels", counted(start.steps_per_epoch, "step"),
                           settings.shuffle ? fmt::format("shuffled with seed {}", settings.seed) : "in file order",
                           kernels::simd_target()));
  }

  const Request& request_;
  TrainConfigOutput& config_;
  bool is_caching_ = false;
  std::optional<TrainingLog> log_;
  std::optional<ProgressDisplay> display_;
};

std::string result_json(const TrainResult& result, const std::string& path, const ChosenSettings& chosen) {
  const auto epoch_json = [](const EpochReport& epoch) { return with_epoch(Json::object({}), epoch); };
  return document({{"output", path},
                   {"epochs", Json::array(result.epochs, epoch_json)},
                   {"samples_per_second", result.samples_per_second},
                   {"planned_bytes", result.plan.total_bytes()},
                   {"profile", profile_json(result.profile)},
                   {"selection", chosen.flags}});
}

std::string result_text(const TrainResult& result, const std::string& path) {
  const EpochReport& last = result.epochs.back();
  std::string text =
      profile_text(result.profile) + fmt::format("Wrote {} after {} at {} samples/s\n  training    {}\n",
                                                 styled(printable(path), Style::Bold), counted(last.epoch, "epoch"),
                                                 grouped(std::llround(result.samples_per_second)),
                                                 metrics_text(last.loss, last.accuracy));
  if (last.val_loss) text += fmt::format("  validation  {}\n", metrics_text(*last.val_loss, last.val_accuracy));
  return text;
}

int run_train(const Request& request) {
  const Model model = load_model(request.models[0]);
  const std::string& path = request.outputs[0];
  ModelOutput output(path, model);
  TrainConfigOutput config(request, model);
  Reporter reporter(request, config);
  const ChosenSettings chosen = choose_settings(model, request);
  const TrainResult result = train(model, chosen.settings, reporter, warnings_about(request.models[0]));
  output.write(result.model);
  config.commit();
  print(request.format == ReportFormat::Json ? result_json(result, path, chosen)
                                             : result_text(result, path) + chosen.text());
  return 0;
}

// Opening the log empties it, which must not happen to a file that the run needs.
void check_log(const Request& request) {
  if (!request.log_path) return;
  require_own_file(request, "--log", *request.log_path);
  for (const auto& config : {request.settings.selection.train_config, request.saved_config_path}) {
    if (config && same_file(*config, *request.log_path)) {
      fail(Code::Usage, "--log would overwrite the training config '{}': give it a file of its own", *config);
    }
  }
}

}  // namespace

Command train_command() {
  const Flag log{"--log", "FILE", "Write a line of JSON for each step and each epoch, as the run goes.",
                 [](Request& r, const std::string& path) { r.log_path = path; }};
  const Flag profile{"--profile", "", "Report the time, GFLOP/s and share of each node, forward and backward.",
                     [](Request& r, const std::string&) { r.settings.profile = true; }};
  return {.name = "train",
          .summary = "fine-tune a model and write it",
          .description =
              "Fine-tunes a model on data and writes it, with its numbering, signatures, metadata and frozen "
              "weights unchanged. The same files, flags, thread count and machine give the same bytes. A "
              "run that fails or is interrupted writes no model.",
          .groups = training_flags({"Output", {model_output_flag(), log, profile}, check_log}),
          .examples = {{"Fine-tune every parameter",
                        "circlet train model.tflite --input x.npy --target y.npy -o tuned.tflite"},
                       {"Train the last layer on 8-bit images, and validate after each epoch",
                        "circlet train model.tflite --input x.npy --target y.npy --rescale 1/255 \\\n"
                        "    --val-input val_x.npy --val-target val_y.npy --train-last 1 -o tuned.circle"}},
          .run = run_train};
}

}  // namespace circlet::app
