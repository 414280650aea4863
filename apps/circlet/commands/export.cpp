#include "jobs/export.h"
#include "cli/flag_groups.h"
#include "commands/commands.h"
#include "commands/model_output.h"
#include "report/diagnostics.h"
#include "report/json.h"
#include "report/model_report.h"
#include "report/terminal.h"
#include "report/text.h"
#include "report/units.h"

namespace circlet::app {
namespace {

int run_export(const Request& request) {
  const auto [model, planned_bytes] =
      export_model(load_model(request.models[0]), {request.settings.run.entry, request.offline_plan},
                   warnings_about(request.models[0]));
  const std::string& path = request.outputs[0];
  ModelOutput output(path, model);
  output.write(model);

  const char* from = format_name(model.format);
  const char* to = format_name(output.format());
  if (request.format == ReportFormat::Json) {
    print(document({{"output", path}, {"format", to}, {"source_format", from}, {"offline_plan_bytes", planned_bytes}}));
  } else {
    print(fmt::format("Wrote {} ({}, from {})\n", styled(printable(path), Style::Bold), to, from));
    if (planned_bytes) {
      print(
          fmt::format("Its offline plan places {} of tensors. TFLite Micro's arena also holds variables, kernels' "
                      "scratch and its own bookkeeping.\n",
                      size_text(*planned_bytes)));
    }
  }
  return 0;
}

FlagGroup cut_flags() {
  FlagGroup group = model_flags();
  std::erase_if(group.flags, [](const Flag& flag) { return flag.name == "--input-shape"; });
  group.flags.back().help = "Cut the model at this tensor, by index or name, and drop what follows. May be repeated.";
  group.finish = [](const Request& request) {
    if (request.given("--signature") && !request.given("--output")) {
      fail(Code::Usage, "--signature says where --output cuts: add --output");
    }
  };
  return group;
}

}  // namespace

Command export_command() {
  const Flag offline_plan{"--offline-plan", "",
                          "Store each tensor's place in TFLite Micro's arena, as OfflineMemoryAllocation metadata. "
                          "It replaces a plan that is there.",
                          [](Request& r, const std::string&) { r.offline_plan = true; }};
  return {
      .name = "export",
      .summary = "convert between circle and tflite",
      .description =
          "Writes a model as circle or tflite and loses nothing: options, signatures, metadata and an "
          "appended zip are kept. Whatever the new format cannot hold is an error that names it. It "
          "also converts models that circlet cannot run.",
      .groups = {{"Output", {model_output_flag(), offline_plan}}, cut_flags(), general_flags()},
      .examples = {{"Convert a tflite model to circle", "circlet export model.tflite -o model.circle"},
                   {"Plan the arena for TFLite Micro", "circlet export model.tflite --offline-plan -o planned.tflite"},
                   {"Keep a classifier's embedding, tensor 35, and drop its head",
                    "circlet export model.tflite --output 35 -o embed.tflite"}},
      .run = run_export};
}

}  // namespace circlet::app
