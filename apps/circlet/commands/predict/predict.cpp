#include "jobs/infer/predict.h"
#include "cli/flag_groups.h"
#include "commands/commands.h"
#include "commands/predict/prediction_report.h"
#include "commands/run_files.h"
#include "format/flatbuffer/nnpackage.h"
#include "io/file_watch.h"
#include "render/diagnostics.h"
#include "settings/values.h"
#include "term/signals.h"
#include "term/terminal.h"

namespace circlet::app {
namespace {

bool is_table_file(const std::string& file) { return file.ends_with(".csv"); }

std::string without_output_name(const std::string& argument) { return argument.substr(argument.find('=') + 1); }

PredictOutputs wanted_outputs(const Request& request) {
  PredictOutputs wanted{.top = request.top_classes};
  for (const std::string& file : request.outputs) {
    if (is_table_file(file)) {
      wanted.table = file;
    } else {
      wanted.arrays.push_back(file);
    }
  }
  return wanted;
}

void print_prediction(const Request& request, const Prediction& result) {
  const auto is_stdout = [](const std::string& file) { return same_file(without_output_name(file), "/dev/stdout"); };
  if (request.format == ReportFormat::Json) {
    print(prediction_json(result));
  } else if (request.outputs.empty()) {
    write_ranking_text(*result.ranking, print);
  } else if (std::ranges::none_of(request.outputs, is_stdout)) {
    print(written_files_text(result));
  }
}

int run_predict(const Request& request) {
  const std::string& path = request.models[0];
  FileWatch source(model_file_at(path));
  Prediction result = predict(load_model(path), request.settings.run, wanted_outputs(request), warnings_about(path));
  if (result.ranking && result.ranking->kind == ScoreKind::Raw) {
    log_progress("The model ends in no SOFTMAX or LOGISTIC, so a score is its largest output, and no probability");
  }
  if (result.table) {
    write_ranking_csv(*result.ranking,
                      [&](std::string_view text) { result.table->append(std::as_bytes(std::span(text))); });
  }
  source.require_unchanged();
  if (request.outputs.empty()) {
    print_prediction(request, result);
  } else {
    const DeferredInterrupts deferred;
    OutputFile::commit_together(result.output_files(), [&] { print_prediction(request, result); });
  }
  return 0;
}

void add_output(Request& request, const std::string& file) {
  if (!file.ends_with(".npy") && !is_table_file(file)) throw BadValue("a file that ends in .npy or .csv");
  for (const std::string& earlier : request.outputs) {
    if (same_file(without_output_name(earlier), without_output_name(file))) {
      throw BadValue("a file of its own for each output");
    }
    if (is_table_file(earlier) && is_table_file(file)) throw BadValue("at most one .csv file");
  }
  request.outputs.push_back(file);
}

void check_predict_outputs(const Request& request) {
  if (request.given("--top") && !wanted_outputs(request).needs_ranking()) {
    fail(Code::Usage, "--top is for classes, and an .npy file holds every score: leave -o out, or add -o OUT.csv");
  }
  Request reading = request;
  reading.outputs.clear();
  for (const std::string& file : request.outputs) {
    for (const std::string& path : {file, without_output_name(file)}) require_own_file(reading, "-o", path);
  }
}

}  // namespace

Command predict_command() {
  const Flag output{"-o", "[NAME=]OUT",
                    "OUT.csv gets a row a sample: file, class and score. OUT.npy gets a whole output; repeat it for "
                    "each one, in the model's order unless named.",
                    add_output, "print the classes"};
  const Flag top{"--top", "N", "Give the N best classes of each sample, a row each.",
                 [](Request& r, const std::string& value) { r.top_classes = parse_count(value); }, "1"};
  return {
      .name = "predict",
      .summary = "classify samples, or write a model's outputs",
      .description =
          "Runs a model on data, and prints each sample's class and score, with the class names and the "
          "preprocessing that the model remembers. With -o it writes them as CSV, or writes outputs as .npy files of "
          "the tensor's own type, with the runs joined along axis 0.",
      .groups = {{"Output", {output, top}, check_predict_outputs},
                 setting_flags(SettingGroup::Model),
                 setting_flags(SettingGroup::Data, DataUse::Predict),
                 setting_flags(SettingGroup::Run, DataUse::Predict),
                 general_flags()},
      .examples =
          {{"Classify a picture", "circlet predict model.tflite --data photo.jpg"},
           {"Classify a folder, for a spreadsheet", "circlet predict model.tflite --data photos -o results.csv"},
           {"Write a classifier's scores", "circlet predict model.tflite --input x.npy -o scores.npy"},
           {"Pick outputs by name",
            "circlet predict two_heads.tflite --input left.npy --input right.npy -o value=v.npy -o scores=s.npy"}},
      .run = run_predict};
}

}  // namespace circlet::app
