#include "jobs/predict.h"
#include "cli/flag_groups.h"
#include "cli/values.h"
#include "commands/commands.h"
#include "report/diagnostics.h"
#include "report/table.h"
#include "report/units.h"

namespace circlet::app {
namespace {

std::string result_json(const Prediction& result) {
  const auto file_json = [](const Prediction::File& file) {
    return Json::object(
        {{"path", file.path}, {"name", file.output}, {"type", to_string(file.type)}, {"shape", file.shape}});
  };
  return document({{"samples", result.samples}, {"outputs", Json::array(result.files, file_json)}});
}

std::string result_text(const Prediction& result) {
  Table table({{"File", Table::Elastic}, {"Output", Table::Elastic}, {"Type"}, {"Shape"}});
  for (const Prediction::File& file : result.files) {
    table.add({file.path, file.output, to_string(file.type), to_string(file.shape)});
  }
  return fmt::format("Wrote the outputs of {}\n{}", counted(result.samples, "sample"), table.render());
}

int run_predict(const Request& request) {
  const std::string& path = request.models[0];
  const Prediction result = predict(load_model(path), request.settings.run, request.outputs, warnings_about(path));
  print(request.format == ReportFormat::Json ? result_json(result) : result_text(result));
  return 0;
}

void add_output(Request& request, const std::string& file) {
  if (!file.ends_with(".npy")) throw BadValue("a file that ends in .npy");
  const auto path = [](const std::string& argument) { return argument.substr(argument.find('=') + 1); };
  for (const std::string& earlier : request.outputs) {
    if (path(earlier) == path(file)) throw BadValue("a file of its own for each output");
  }
  request.outputs.push_back(file);
}

}  // namespace

Command predict_command() {
  const Flag output{.name = "-o",
                    .value_name = "[NAME=]OUT.npy",
                    .help = "Where an output goes. Repeat it for each one, in the model's order unless named.",
                    .set = add_output,
                    .occurs = Occurs::Required};
  return {.name = "predict",
          .summary = "run a model and write its outputs",
          .description =
              "Runs a model on data, and writes each output as a .npy file of the tensor's own type, with "
              "the runs joined along axis 0.",
          .groups = {{"Output", {output}},
                     model_flags(),
                     data_flags(DataUse::Predict),
                     run_flags(DataUse::Predict),
                     general_flags()},
          .examples = {{"Write a classifier's scores", "circlet predict model.tflite --input x.npy -o scores.npy"},
                       {"Pick outputs by name",
                        "circlet predict detector.circle --input x.npy -o boxes=b.npy -o scores=s.npy"}},
          .run = run_predict};
}

}  // namespace circlet::app
