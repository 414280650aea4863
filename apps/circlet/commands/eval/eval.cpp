#include "cli/flag_groups.h"
#include "commands/commands.h"
#include "commands/eval/evaluation_report.h"
#include "format/flatbuffer/nnpackage.h"
#include "io/file_watch.h"
#include "jobs/infer/evaluate.h"
#include "render/diagnostics.h"
#include "settings/circle_plus.h"
#include "term/terminal.h"

namespace circlet::app {
namespace {

int run_eval(const Request& request) {
  const std::string& path = request.models[0];
  FileWatch source(model_file_at(path));
  const Model model = load_model(path);
  const Warn warn = warnings_about(path);
  const Evaluation result = evaluate(model, with_stored_loss(model, request.settings.run, warn), warn);
  source.require_unchanged();
  const std::string& loss_name = word_for(loss_choices(), result.loss_kind);
  print(request.format == ReportFormat::Json
            ? evaluation_json(result, loss_name)
            : evaluation_text(result, loss_name, request.verbosity == Verbosity::Verbose));
  return 0;
}

}  // namespace

Command eval_command() {
  constexpr DataUse use = DataUse::Evaluate;
  return {
      .name = "eval",
      .summary = "measure loss and accuracy on data",
      .description =
          "Runs a model on data, and reports its mean loss. For a classifier it adds the accuracy, each class's "
          "precision, recall and F1, and the confusion matrix; for two classes the AUC, for a segmenter the IoU, and "
          "for values the mean absolute error. For a detector it gives the mean average precision, and for keypoints "
          "their mean distance. For a language model it gives the perplexity.",
      .groups = {setting_flags(SettingGroup::Model), setting_flags(SettingGroup::Data, use),
                 setting_flags(SettingGroup::Signals, use), setting_flags(SettingGroup::Detector, use),
                 setting_flags(SettingGroup::Text, use), setting_flags(SettingGroup::Adapters, use),
                 setting_flags(SettingGroup::Loss, use), setting_flags(SettingGroup::Run, use), general_flags()},
      .examples = {{"Score a classifier on a folder with a subfolder a class", "circlet eval mine.tflite --data test"},
                   {"Score a model on 8-bit test images",
                    "circlet eval tuned.tflite --input x.npy --target y.npy --rescale 1/255"},
                   {"Score a language model on chats", "circlet eval model.litertlm --data chats.jsonl"}},
      .run = run_eval};
}

}  // namespace circlet::app
