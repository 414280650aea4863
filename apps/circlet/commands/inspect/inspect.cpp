#include "cli/flag_groups.h"
#include "commands/commands.h"
#include "commands/inspect/diagram.h"
#include "commands/inspect/model_page.h"
#include "commands/inspect/model_report.h"
#include "commands/stored_settings.h"
#include "render/diagnostics.h"
#include "term/progress.h"
#include "term/terminal.h"

namespace circlet::app {
namespace {

Choices<ReportFormat> inspect_formats() {
  return {{"text", ReportFormat::Text},
          {"json", ReportFormat::Json},
          {"dot", ReportFormat::Dot},
          {"html", ReportFormat::Html}};
}

bool compares_on_data(const Request& request) { return request.other_model && !request.settings.run.data.empty(); }

// A report of an error starts with the first model's path, so one about the other has to say so.
Model load_other(const std::string& path) try { return load_model(path); } catch (const Error& error) {
  fail(error.code(), "--diff '{}': {}", path, error.message());
}

std::optional<NoiseByLayer> compare_on_data(const Model& model, const Model& other, const Request& request) {
  if (!compares_on_data(request)) return std::nullopt;
  return measure_layer_noise(model, other, *request.other_model, request.settings.run,
                             warnings_about(request.models[0]), stage_display());
}

int draw(const Request& request) {
  for (const char* flag : {"--backward", "--weights"}) {
    if (request.given(flag)) fail(Code::Usage, "{} needs --format text or json", flag);
  }
  if (request.other_model && (request.format == ReportFormat::Dot || !compares_on_data(request))) {
    fail(Code::Usage, "--diff needs --format text or json, or html with data");
  }
  const std::string& path = request.models[0];
  const Model model = load_model(path);
  std::optional<NoiseByLayer> noise;
  if (request.other_model) noise = compare_on_data(model, load_other(*request.other_model), request);
  print(request.format == ReportFormat::Dot
            ? model_dot(model)
            : model_page(path, model, count_costs(model), describe_signals(model, warnings_about(path)), noise));
  return 0;
}

int run_inspect(const Request& request) {
  if (request.format == ReportFormat::Dot || request.format == ReportFormat::Html) return draw(request);
  const std::string& path = request.models[0];
  ModelReport report{.path = path, .model = load_model(path)};
  report.costs = count_costs(report.model);
  report.feed = describe_signals(report.model, warnings_about(path));
  if (request.backward) {
    report.backward =
        describe_backward(report.model, settings_for(report.model, request), warnings_about(path), request.nodes);
  }
  if (request.weights) report.weights = measure_weights(report.model);
  if (request.other_model) {
    const Model other = load_other(*request.other_model);
    report.diff = {*request.other_model, other.format, compare_models(report.model, other)};
    report.noise = compare_on_data(report.model, other, request);
  }
  print(request.format == ReportFormat::Json ? model_json(report) : model_text(report, request.verbosity));
  return 0;
}

FlagGroup comparison_flags(SettingGroup group) { return setting_flags(group, DataUse::Predict); }

void refuse_flags(const Request& request, const FlagGroup& group, std::string_view reason) {
  for (const Flag& flag : group.flags) {
    if (request.given(flag.name)) fail(Code::Usage, "{} {}", flag.name, reason);
  }
}

void check_selection(const Request& request) {
  if (!compares_on_data(request)) {
    for (const SettingGroup group : {SettingGroup::Data, SettingGroup::Signals, SettingGroup::Run}) {
      refuse_flags(request, comparison_flags(group),
                   request.other_model ? "needs samples to compare on: add --data or --input"
                                       : "is for comparing two models on data: add --diff");
    }
  }
  if (request.backward) return;
  if (request.nodes) fail(Code::Usage, "--nodes lists the nodes of a training step: add --backward");
  constexpr std::string_view reason = "shapes only the backward pass: add --backward";
  if (!compares_on_data(request)) refuse_flags(request, setting_flags(SettingGroup::Model), reason);
  refuse_flags(request, setting_flags(SettingGroup::Selection), reason);
}

}  // namespace

Command inspect_command() {
  const Flag backward{"--backward", "",
                      "Show the backward pass under the selection flags: each gradient's shape and class, what is "
                      "saved for it, which constants are split, and where gradients stop.",
                      [](Request& r, const std::string&) { r.backward = true; }};
  const Flag nodes{"--nodes", "", "With --backward, also list the nodes that a training step runs, in order.",
                   [](Request& r, const std::string&) { r.nodes = true; }};
  const Flag weights{"--weights", "",
                     "Show each constant's range, mean, standard deviation, zeros and non-finite values.",
                     [](Request& r, const std::string&) { r.weights = true; }};
  const Flag diff{"--diff", "OTHER",
                  "Show how another model, of either format, differs in structure and how far each weight moved. "
                  "With data, also show how far each layer's output is from this model's, and which layers lose most.",
                  [](Request& r, const std::string& path) { r.other_model = path; }};
  return {.name = "inspect",
          .summary = "show a model's inputs, outputs, operators, tensors and costs",
          .description =
              "Shows a model's tensors, operators, inputs, outputs, quantization and metadata, and counts "
              "its parameters and multiply-adds. It also reads models that circlet cannot run. The tables "
              "shorten long names and leave out options that change nothing; the JSON report is complete.",
          .groups = {{"Report", {backward, nodes, weights, diff}, check_selection},
                     setting_flags(SettingGroup::Model),
                     setting_flags(SettingGroup::Selection),
                     comparison_flags(SettingGroup::Data),
                     comparison_flags(SettingGroup::Signals),
                     comparison_flags(SettingGroup::Run),
                     general_flags(inspect_formats())},
          .examples = {{"Look inside a model", "circlet inspect model.tflite"},
                       {"Draw it on a page, with Graphviz", "circlet inspect model.tflite --format html > model.html"},
                       {"See what training changed", "circlet inspect model.tflite --diff tuned.tflite"},
                       {"Find the layers that quantizing hurt most",
                        "circlet inspect model.tflite --diff int8.tflite --input x.npy"},
                       {"See the gradients that training the last two layers needs",
                        "circlet inspect model.tflite --backward --train-last 2"}},
          .run = run_inspect};
}

}  // namespace circlet::app
