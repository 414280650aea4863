#include "jobs/train/train.h"

#include <optional>
#include <string>
#include <vector>

#include "cli/flag_groups.h"
#include "commands/auto_selection.h"
#include "commands/commands.h"
#include "commands/run_files.h"
#include "commands/train/reporter.h"
#include "commands/train/training_report.h"
#include "commands/train_config_output.h"
#include "format/flatbuffer/model_file.h"
#include "format/flatbuffer/nnpackage.h"
#include "io/file_watch.h"
#include "io/output_file.h"
#include "model/model.h"
#include "render/diagnostics.h"
#include "term/signals.h"
#include "term/terminal.h"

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
                                 ? training_json(result, path, chosen, reporter.settings(), reporter.frozen())
                                 : training_text(result, path, chosen);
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
