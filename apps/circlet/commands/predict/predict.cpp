#include "jobs/infer/predict.h"

#include <filesystem>
#include <fstream>

#include "cli/flag_groups.h"
#include "commands/commands.h"
#include "commands/predict/calls_report.h"
#include "commands/predict/errors_report.h"
#include "commands/predict/findings_report.h"
#include "commands/predict/prediction_report.h"
#include "commands/predict/prompt.h"
#include "commands/run_files.h"
#include "format/flatbuffer/nnpackage.h"
#include "io/file_watch.h"
#include "render/diagnostics.h"
#include "settings/values.h"
#include "term/signals.h"
#include "term/terminal.h"
#include "term/text.h"
#include "term/units.h"

namespace circlet::app {
namespace {

bool is_table_file(const std::string& file) { return file.ends_with(".csv"); }
bool is_results_file(const std::string& file) { return file.ends_with(".json"); }

std::string without_output_name(const std::string& argument) { return argument.substr(argument.find('=') + 1); }

PredictOutputs wanted_outputs(const Request& request) {
  PredictOutputs wanted{.top = request.top_classes,
                        .threshold = request.threshold,
                        .draw_folder = request.draw_folder,
                        .kept_columns = request.kept_columns};
  for (const std::string& file : request.outputs) {
    if (is_table_file(file)) {
      wanted.table = file;
    } else if (is_results_file(file)) {
      wanted.results = file;
    } else {
      wanted.arrays.push_back(file);
    }
  }
  return wanted;
}

void print_prediction(const Request& request, const Prediction& result) {
  const auto is_stdout = [](const std::string& file) { return same_file(without_output_name(file), "/dev/stdout"); };
  if (request.format == ReportFormat::Json) {
    write_prediction_json(result, print);
  } else if (request.outputs.empty() && result.calls && result.ranking) {
    write_calls_text(*result.calls, *result.ranking, request.verbosity == Verbosity::Verbose, print);
  } else if (request.outputs.empty()) {
    if (result.ranking) write_ranking_text(*result.ranking, result.kept, print);
    if (result.errors) write_errors_text(*result.errors, result.kept, print);
    if (result.has_found_rows()) write_findings_text(*result.findings, print);
  } else if (std::ranges::none_of(request.outputs, is_stdout)) {
    print(written_files_text(result));
  }
}

void fill_tables(Prediction& result, const DataRequest& data) {
  const auto into = [](OutputFile& file) {
    return [&file](std::string_view text) { file.append(std::as_bytes(std::span(text))); };
  };
  if (result.table && result.ranking && result.calls)
    return write_calls_csv(*result.calls, *result.ranking, into(*result.table));
  if (result.table && result.ranking) write_ranking_csv(*result.ranking, result.kept, into(*result.table));
  if (result.table && result.errors) write_errors_csv(*result.errors, result.kept, into(*result.table));
  if (result.table && !result.ranking && !result.errors) write_findings_csv(*result.findings, into(*result.table));
  if (result.results) write_coco_results(*result.findings, data, into(*result.results));
}

int run_predict(const Request& request) {
  if (request.prompt) return answer_prompt(request);
  const std::string& path = request.models[0];
  FileWatch source(model_file_at(path));
  Prediction result = predict(load_model(path), request.settings.run, wanted_outputs(request), warnings_about(path));
  if (result.ranking && result.ranking->kind == RankedScore::Raw) {
    log_progress("The model ends in no SOFTMAX or LOGISTIC, so a score is its largest output, and no probability");
  }
  if (result.drawn) {
    log_progress(fmt::format("Drew {} into {}", counted(*result.drawn, "picture"), printable(*request.draw_folder)));
  }
  fill_tables(result, request.settings.run.data);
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
  if (!file.ends_with(".npy") && !is_table_file(file) && !is_results_file(file)) {
    throw BadValue("a file that ends in .npy, .csv or .json");
  }
  for (const std::string& earlier : request.outputs) {
    if (same_file(without_output_name(earlier), without_output_name(file))) {
      throw BadValue("a file of its own for each output");
    }
    if (is_table_file(earlier) && is_table_file(file)) throw BadValue("at most one .csv file");
    if (is_results_file(earlier) && is_results_file(file)) throw BadValue("at most one .json file");
  }
  request.outputs.push_back(file);
}

double parse_threshold(const std::string& text) {
  const double threshold = parse_real(text, RealRange::Any);
  if (threshold < 0 || threshold > 1) throw BadValue("a score from 0 to 1");
  return threshold;
}

// Results are a list. A file that holds an object may be the labels that somebody made.
void require_no_labels(const std::string& path) {
  char first = '[';
  if (std::error_code missing; std::filesystem::is_regular_file(path, missing)) std::ifstream(path) >> first;
  if (first != '[')
    fail(Code::Usage, "-o would overwrite '{}', which holds no results: give it a file of its own", path);
}

void check_predict_outputs(const Request& request) {
  if (request.given("--top") && wanted_outputs(request).has_only_arrays()) {
    fail(Code::Usage, "--top is for classes, and an .npy file holds every score: leave -o out, or add -o OUT.csv");
  }
  if (request.threshold && wanted_outputs(request).has_only_arrays()) {
    fail(Code::Usage,
         "--threshold is for objects and words, and an .npy file holds a whole output: leave -o out, or add -o "
         "OUT.json");
  }
  if (request.kept_columns && wanted_outputs(request).has_only_arrays()) {
    fail(Code::Usage,
         "--keep-columns is for rows, and an .npy file holds only numbers: leave -o out, or add -o OUT.csv");
  }
  Request reading = request;
  reading.outputs.clear();
  for (const std::string& file : request.outputs) {
    for (const std::string& path : {file, without_output_name(file)}) require_own_file(reading, "-o", path);
    if (is_results_file(file)) require_no_labels(file);
  }
}

}  // namespace

Command predict_command() {
  const Flag output{
      "-o", "[NAME=]OUT",
      "OUT.csv gets a row a sample or object: file, class, score and any box. OUT.json gets COCO results. "
      "OUT.npy gets a whole output; repeat it for each one, in the model's order unless named.",
      add_output, "print the classes"};
  const Flag top{"--top", "N", "Give the N best classes of each sample, a row each, or at most N objects.",
                 [](Request& r, const std::string& value) { r.top_classes = parse_count(value); },
                 "1 class, or all objects"};
  const Flag threshold{"--threshold", "SCORE",
                       "The least score of an object, of a pixel in a mask of one channel, or of a word in a stream.",
                       [](Request& r, const std::string& value) { r.threshold = parse_threshold(value); }, "0.5"};
  const Flag draw{"--draw", "DIR", "Write each picture there under its own stem, with its boxes, keypoints or mask.",
                  [](Request& r, const std::string& path) { r.draw_folder = path; }};
  const Flag kept{"--keep-columns", "A,B,...", "Copy these columns of a table, such as an id, to each sample's result.",
                  [](Request& r, const std::string& list) { r.kept_columns = list; }};
  return {
      .name = "predict",
      .summary = "classify samples, find objects, or write a model's outputs",
      .description =
          "Runs a model on data, and prints each sample's class and score, with the class names and the "
          "preprocessing that the model remembers. A detector gives boxes, and a keypoint model points. With -o it "
          "writes them as CSV, or writes outputs as .npy files of "
          "the tensor's own type, with the runs joined along axis 0. With --prompt, a language model answers a text.",
      .groups = {prompt_flags(),
                 {"Output", {output, kept, top, threshold, draw}, check_predict_outputs},
                 setting_flags(SettingGroup::Model),
                 setting_flags(SettingGroup::Data, DataUse::Predict),
                 setting_flags(SettingGroup::Signals, DataUse::Predict),
                 setting_flags(SettingGroup::Detector, DataUse::Predict),
                 setting_flags(SettingGroup::Text, DataUse::Predict),
                 setting_flags(SettingGroup::Adapters, DataUse::Predict),
                 setting_flags(SettingGroup::Run, DataUse::Predict),
                 general_flags()},
      .examples =
          {{"Classify a picture", "circlet predict model.tflite --data photo.jpg"},
           {"Classify a folder, for a spreadsheet", "circlet predict model.tflite --data photos -o results.csv"},
           {"Write a classifier's scores", "circlet predict model.tflite --input x.npy -o scores.npy"},
           {"Ask a language model", "circlet predict model.litertlm --prompt Hello"},
           {"Pick outputs by name",
            "circlet predict two_heads.tflite --input left.npy --input right.npy -o value=v.npy -o scores=s.npy"}},
      .run = run_predict};
}

}  // namespace circlet::app
