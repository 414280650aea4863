#include "jobs/train/train.h"

#include <cmath>
#include <utility>

#include <string>
#include "cli/effective_settings.h"
#include "cli/flag_groups.h"
#include "commands/auto_selection.h"
#include "commands/commands.h"
#include "commands/eval/anomaly_report.h"
#include "commands/eval/evaluation_report.h"
#include "commands/eval/location_report.h"
#include "commands/plan_memory/plan_report.h"
#include "commands/run_files.h"
#include "commands/train/tensorboard_log.h"
#include "commands/train/training_log.h"
#include "commands/train/training_page.h"
#include "commands/train_config_output.h"
#include "format/flatbuffer/model_file.h"
#include "format/flatbuffer/nnpackage.h"
#include "io/file_watch.h"
#include "io/output_file.h"
#include "kernels/cpu.h"
#include "model/model.h"
#include "render/diagnostics.h"
#include "render/profile_report.h"
#include "term/progress.h"
#include "term/signals.h"
#include "term/terminal.h"
#include "term/text.h"
#include "term/units.h"

namespace circlet::app {
namespace {

// The model that -o names. Making one finds out, before any work, whether a model like `source` can be written there.
class ModelOutput {
 public:
  ModelOutput(const std::string& path, const Model& source, const Warn& warn);

  // Gives the file, for the caller to commit.
  OutputFile& stage(const Model& model);

 private:
  DeferredInterrupts deferred_;  // outlives file_, so that a signal lets it clean up
  Format format_;
  OutputFile file_;
};

ModelOutput::ModelOutput(const std::string& path, const Model& source, const Warn& warn)
    : format_(format_of_path(path)), file_(path) {
  require_writable_at(source, path, warn);
}

OutputFile& ModelOutput::stage(const Model& model) {
  write_model(model, format_, file_);
  file_.sync();
  throw_if_interrupted();
  return file_;
}

Json frozen_json(const FrozenConstant& constant) {
  return Json::object({{"subgraph", constant.tensor.subgraph},
                       {"tensor", constant.tensor.tensor},
                       {"name", constant.name},
                       {"shape", constant.shape}});
}

void announce_frozen(const std::vector<FrozenConstant>& frozen) {
  if (frozen.empty()) return;
  constexpr std::size_t most_listed = 5;
  log_progress("Frozen, since they do not look like weights; to train one too, pass --train '*' --train NAME:");
  for (std::size_t i = 0; i < frozen.size(); ++i) {
    const auto log = i < most_listed ? log_progress : log_detail;
    log(fmt::format("  {} {}", printable(frozen[i].name), to_string(frozen[i].shape)));
  }
  if (frozen.size() > most_listed) log_progress(fmt::format("  {} in all, which -v or --json lists", frozen.size()));
}

class SignalWatcher : public TrainObserver {
 public:
  explicit SignalWatcher(const Request& request) : has_checkpoint_(request.settings.checkpoint.path.has_value()) {}

  void started(const TrainStart& /*start*/) override {
    if (has_checkpoint_) defer_repeated_interrupts();
  }

  bool wants_to_stop() override { return received_signal() != 0; }

 private:
  bool has_checkpoint_;
};

class Reporter : public SignalWatcher {
 public:
  Reporter(const Request& request, TrainSettings settings, TrainConfigOutput& config, FileWatch& source)
      : SignalWatcher(request), request_(request), settings_(std::move(settings)), config_(config), source_(source) {}

  void started(const TrainStart& start) override {
    SignalWatcher::started(start);
    throw_if_interrupted();
    chosen_ = changed_flags(settings_, *start.settings);
    settings_ = *start.settings;
    config_.describe(start.selected);
    frozen_ = start.frozen_by_rule;
    // Opened only now, so that a run that is refused leaves an earlier log as it was.
    if (request_.tensorboard_folder) board_.emplace(*request_.tensorboard_folder, start.resumed_step);
    if (request_.log_path) log_.emplace(*request_.log_path, request_.settings.checkpoint.resume);
    announce(start);
    const bool draws_bar = request_.verbosity != Verbosity::Quiet && terminal(Stream::Err).interactive;
    display_.emplace(settings_.epochs, start.steps_per_epoch, start.resumed_step, draws_bar);
    steps_per_epoch_ = start.steps_per_epoch;
  }

  void taught(Index samples_so_far, Index samples) override {
    constexpr Index reports = 4;
    const Index quarter = samples_so_far * reports / samples;
    if (std::exchange(taught_quarter_, quarter) != quarter)
      log_progress(fmt::format("The teacher has run on {} of {}", grouped(samples_so_far), counted(samples, "sample")));
  }

  void cached(Index /*samples_so_far*/) override {
    if (!std::exchange(is_caching_, true)) log_progress("Running the frozen layers once, and caching their outputs");
  }

  void stepped(const StepReport& step) override {
    if (log_) log_->write(step);
    if (board_) board_->write(step);
    if (request_.report_path) step_losses_.emplace_back(step.step, step.loss);
    display_->stepped(step);
  }

  void finished_epoch(const EpochReport& epoch) override {
    if (log_) log_->write(epoch);
    if (board_) board_->write(epoch);
    display_->finished_epoch(epoch);
    source_.require_unchanged();
  }

  void saving() override { source_.require_unchanged(); }

  const TrainSettings& settings() const { return settings_; }
  const std::vector<FrozenConstant>& frozen() const { return frozen_; }

  std::string page(const TrainResult& result) const {
    return training_page({request_.models[0], request_.outputs[0], &result, result.evaluated_on_validation,
                          step_losses_, steps_per_epoch_, effective_settings(settings_)});
  }

 private:
  void announce(const TrainStart& start) const {
    const TrainSettings& settings = settings_;
    log_progress(fmt::format("Training {} on {}", counted(start.trained_parameters, "parameter"),
                             counted(start.samples, start.text ? "row" : "sample")) +
                 (start.validation_samples > 0 ? ", and validating on " + grouped(start.validation_samples) : ""));
    if (start.text) {
      log_progress(fmt::format("Text: {}, of which {} count; the longest row has {}",
                               counted(start.text->tokens, "token"), grouped(start.text->counted),
                               grouped(start.longest_row)));
    }
    announce_frozen(start.frozen_by_rule);
    if (!start.class_names.empty()) log_progress("Classes: " + shorten(printable(join(start.class_names, ", ")), 100));
    log_progress(fmt::format("Settings: {} loss, {}, learning rate {:g}, batches of {}",
                             start.objective.empty() ? word_for(loss_choices(), start.loss) : start.objective,
                             word_for(optimizer_choices(), settings.optimizer.optimizer),
                             settings.optimizer.learning_rate, settings.batch_size));
    if (!chosen_.empty()) {
      log_progress((start.resumed_step > 0 ? "From the checkpoint:" : "Chosen for this data:") + chosen_);
    }
    if (settings.was_restarted && !settings.new_head && start.resumed_step == 0) {
      log_progress("The model knows little of this data, so its last layer starts from a regression");
    }
    const int processes = settings.run.cluster->size();
    log_progress("Plan: " + plan_summary(*start.plan) +
                 (processes > 1 ? fmt::format(", on each of {} ranks", processes) : ""));
    for (const std::string& note : plan_notes(*start.plan, PlanMode::Train)) log_progress(note);
    log_detail(fmt::format("{} an epoch, {}, {} kernels", counted(start.steps_per_epoch, "step"),
                           settings.shuffle ? fmt::format("shuffled with seed {}", settings.seed) : "in file order",
                           kernels::simd_target()));
    if (start.resumed_step > 0) {
      log_progress(
          fmt::format("Resuming from {} after step {}", printable(*settings.checkpoint.path), start.resumed_step));
    }
  }

  const Request& request_;
  TrainSettings settings_;
  std::string chosen_;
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

std::string_view evaluated_data(const TrainResult& result) {
  return result.evaluated_on_validation ? "validation" : "training";
}

Json written_json(const TrainResult& result) {
  if (!result.evaluation) return {};
  Json object = Json::object({{"data", std::string(evaluated_data(result))}});
  add_figures(object, *result.evaluation);
  return object;
}

Json rescaled_json(const RescaledOutput& output) {
  return Json::object({{"subgraph", output.subgraph},
                       {"position", output.position},
                       {"name", output.name},
                       {"scale", output.after.scale},
                       {"zero_point", output.after.zero_point},
                       {"old_scale", output.before.scale},
                       {"old_zero_point", output.before.zero_point}});
}

std::string rescaled_text(const std::vector<RescaledOutput>& outputs) {
  std::string text;
  for (const auto& [subgraph, position, name, before, after] : outputs) {
    text += fmt::format("Output {} ('{}'){} now has the scale {} and the zero point {}; it had {} and {}\n", position,
                        printable(name), subgraph == 0 ? "" : fmt::format(" of subgraph {}", subgraph), after.scale,
                        after.zero_point, before.scale, before.zero_point);
  }
  return text;
}

Json zeros_json(const ZeroCount& count) {
  return Json::object({{"share", count.share()}, {"count", count.zeros}, {"weights", count.weights}});
}

std::string zeros_text(const ZeroCount& count) {
  return fmt::format(
      "  zeros       {} of the large layers' {} weights; the file keeps its size, and compresses better\n",
      percent_text(count.share()), grouped(count.weights));
}

std::string result_json(const TrainResult& result, const std::string& path, const ChosenSettings& chosen,
                        const Reporter& reporter) {
  const TrainSettings& settings = reporter.settings();
  const auto epoch_json = [](const EpochReport& epoch) { return with_epoch(Json::object({}), epoch); };
  return document({{"output", path},
                   {"epochs", Json::array(result.epochs, epoch_json)},
                   {"kept_epoch", result.kept_epoch},
                   {"adapter", settings.saved_adapter},
                   {"learning_rate", settings.optimizer.learning_rate},
                   {"schedule", word_for(schedule_choices(), settings.schedule.curve)},
                   {"written", written_json(result)},
                   {"threshold", result.threshold ? threshold_json(*result.threshold) : Json()},
                   {"zeros", result.zeros ? zeros_json(*result.zeros) : Json()},
                   {"rescaled_outputs", Json::array(result.rescaled_outputs, rescaled_json)},
                   {"frozen_constants", Json::array(reporter.frozen(), frozen_json)},
                   {"samples_per_second", result.samples_per_second},
                   {"tokens_per_second", result.tokens_per_second},
                   {"planned_bytes", result.plan.total_bytes()},
                   {"profile", profile_json(result.profile)},
                   {"data_profile", data_profile_json(result.data_profile, result.profile)},
                   {"selection", chosen.flags}});
}

std::string result_text(const TrainResult& result, const std::string& path) {
  const EpochReport& last = result.epochs.back();
  const EpochReport& kept = result.epochs[result.kept_epoch - 1];
  std::string text =
      profile_text(result.profile) + data_profile_text(result.data_profile, result.profile) +
      fmt::format("Wrote {} after {} at {}{}\n  training    {}\n", styled(printable(path), Style::Bold),
                  counted(last.epoch, "epoch"), pace_text(result.samples_per_second, result.tokens_per_second),
                  kept.epoch == last.epoch ? "" : fmt::format(", with the weights of epoch {}", kept.epoch),
                  metrics_text(kept.loss, kept.accuracy, kept.agreement));
  if (kept.val_loss)
    text += fmt::format("  validation  {}\n", metrics_text(*kept.val_loss, kept.val_accuracy, kept.val_agreement));
  if ((result.is_requantized && result.evaluation) || (result.threshold && result.evaluation->auc) ||
      (result.evaluation && locates(*result.evaluation))) {
    text += fmt::format("  as written  {}, on the {} data\n", figures_text(*result.evaluation), evaluated_data(result));
  }
  if (result.zeros) text += zeros_text(*result.zeros);
  if (result.threshold) text += threshold_text(*result.threshold);
  return text + rescaled_text(result.rescaled_outputs);
}

std::string adapter_text(const Request& request) {
  const std::optional<std::string>& path = request.settings.saved_adapter;
  return path ? fmt::format("Wrote {} with the adapters alone\n", styled(printable(*path), Style::Bold)) : "";
}

// In a cluster, the processes after the first write nothing.
int help_to_train(const Model& model, const Request& request) {
  const DeferredInterrupts deferred;
  SignalWatcher watcher(request);
  train(model, choose_settings(model, request).settings, watcher, warnings_about(request.models[0]));
  return 0;
}

int run_train(const Request& request) {
  FileWatch source(model_file_at(request.models[0]));
  const Model model = load_model(request.models[0]);
  if (!request.settings.run.cluster->leads()) return help_to_train(model, request);
  const std::string& path = request.outputs[0];
  ModelOutput output(path, model, warnings_about(request.models[0]));
  TrainConfigOutput config(request, model);
  std::optional<OutputFile> page, adapter;
  if (request.settings.saved_adapter) adapter.emplace(*request.settings.saved_adapter);
  if (request.report_path) page.emplace(*request.report_path);
  const ChosenSettings chosen = choose_settings(model, request);
  Reporter reporter(request, chosen.settings, config, source);
  const TrainResult result = train(model, chosen.settings, reporter, warnings_about(request.models[0]));

  std::vector<OutputFile*> files{&output.stage(result.model)};
  if (config.file() != nullptr) files.push_back(config.file());
  if (adapter) files.emplace_back(&*adapter)->append(result.adapter_file.span());
  if (page) {
    const std::string html = reporter.page(result);
    files.emplace_back(&*page)->append(std::as_bytes(std::span(html)));
  }
  source.require_unchanged();
  const std::string report = request.format == ReportFormat::Json
                                 ? result_json(result, path, chosen, reporter)
                                 : result_text(result, path) + adapter_text(request) + chosen.text();
  OutputFile::commit_together(files, [&] { print(report); });
  return 0;
}

void check_written_files(const Request& request) {
  if (request.log_path) require_own_file(request, "--log", *request.log_path);
  if (request.tensorboard_folder) require_own_file(request, "--tensorboard", *request.tensorboard_folder);
  if (request.report_path) require_own_file(request, "--report", *request.report_path);
  if (const auto& path = request.settings.checkpoint.path) require_own_file(request, "--checkpoint", *path);
  if (const auto& path = request.settings.saved_adapter) require_own_file(request, "--save-adapter", *path);
  require_own_model_file(request);
  if (request.settings.checkpoint.resume && same_file(model_file_at(request.models[0]), request.outputs[0])) {
    fail(Code::Usage, "-o would overwrite the model '{}', which --resume needs as it is: give it a file of its own",
         request.outputs[0]);
  }
}

}  // namespace

Command train_command() {
  const Flag log{"--log", "FILE", "Write a line of JSON for each step and each epoch, as the run goes.",
                 [](Request& r, const std::string& path) { r.log_path = path; }};
  const Flag board{"--tensorboard", "DIR",
                   "Write the curves into this folder as a TensorBoard event file, as the run goes.",
                   [](Request& r, const std::string& path) { r.tensorboard_folder = path; }};
  const Flag report{
      "--report", "FILE.html",
      "Write one self-contained page with the curves, the confusion matrix, the worst mistakes, the settings "
      "and the memory plan.",
      [](Request& r, const std::string& path) {
        r.report_path = path;
        r.settings.evaluate_result = true;
      }};
  const Flag profile{"--profile", "", "Report the time, GFLOP/s and share of each node, forward and backward.",
                     [](Request& r, const std::string&) { r.settings.profile = true; }};
  return {
      .name = "train",
      .summary = "fine-tune a model and write it",
      .description =
          "Fine-tunes a model on data and writes it, with its numbering, signatures, metadata and frozen "
          "weights unchanged. The same files, flags, thread count and machine give the same bytes. A "
          "run that fails or is interrupted writes no model.",
      .groups = training_flags({"Output", {model_output_flag(), log, board, report, profile}, check_written_files}),
      .examples =
          {{"Give a classifier the classes of a folder of pictures",
            "circlet train model.tflite --data pictures --new-head --val-split 0.2 -o mine.tflite"},
           {"A job that can be stopped and started again",
            "circlet train model.tflite --data data.npz --epochs 100 --checkpoint run.ckpt --resume -o tuned.tflite"},
           {"Teach a language model from chats",
            "circlet train model.litertlm --data chats.jsonl --lora 8 -o tuned.litertlm"},
           {"Fine-tune every parameter", "circlet train model.tflite --input x.npy --target y.npy -o tuned.tflite"},
           {"Train the last layer on 8-bit images, and validate after each epoch",
            "circlet train model.tflite --input x.npy --target y.npy --rescale 1/255 \\\n"
            "    --val-input val_x.npy --val-target val_y.npy --train-last 1 -o tuned.circle"}},
      .run = run_train};
}

}  // namespace circlet::app
