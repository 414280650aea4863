#include "cli/flag_groups.h"
#include "commands/commands.h"
#include "commands/model_output.h"
#include "report/json.h"
#include "report/model_report.h"
#include "report/terminal.h"
#include "report/text.h"

namespace circlet::app {
namespace {

int run(const Request& request) {
  const Model model = load_model(request.models[0]);
  const std::string& path = request.outputs[0];
  ModelOutput output(path, model);
  output.write(model);

  const char* from = format_name(model.format);
  const char* to = format_name(output.format());
  if (request.format == ReportFormat::Json) {
    print(document({{"output", path}, {"format", to}, {"source_format", from}}));
  } else {
    print(fmt::format("Wrote {} ({}, from {})\n", styled(printable(path), Style::Bold), to, from));
  }
  return 0;
}

}  // namespace

Command export_command() {
  return {.name = "export",
          .summary = "convert between circle and tflite",
          .description =
              "Writes a model as circle or tflite and loses nothing: options, signatures, metadata and an "
              "appended zip are kept. Whatever the new format cannot hold is an error that names it. It "
              "also converts models that circlet cannot run.",
          .groups = {{"Output", {model_output_flag()}}, general_flags()},
          .examples = {{"Convert a tflite model to circle", "circlet export model.tflite -o model.circle"}},
          .run = run};
}

}  // namespace circlet::app
