#include "cli/flag_groups.h"
#include "cli/values.h"
#include "commands/commands.h"
#include "commands/train_config_output.h"
#include "jobs/train.h"
#include "report/diagnostics.h"
#include "report/plan_report.h"
#include "report/terminal.h"

namespace circlet::app {
namespace {

int run(const Request& request) {
  const std::string& path = request.models[0];
  const Model model = load_model(path);
  std::vector<ConstantUse> selected;
  const Plan plan = plan_training(model, request.settings, request.samples, warnings_about(path), &selected);
  TrainConfigOutput config(request, model);
  config.describe(selected);
  config.commit();
  print(request.format == ReportFormat::Json ? plan_json(plan)
                                             : plan_text(plan, request.verbosity == Verbosity::Verbose));
  return 0;
}

void check_samples(const Request& request) {
  if (request.samples && !request.settings.run.data.empty()) {
    fail(Code::Usage, "--samples stands in for data: give either it or --input and --target");
  }
}

}  // namespace

Command plan_memory_command() {
  const Flag samples{"--samples", "N", "Plan for a data set of N samples, in place of its files.",
                     [](Request& r, const std::string& value) { r.samples = parse_count(value); }};
  return {.name = "plan-memory",
          .summary = "show the memory plan that train executes",
          .description =
              "Shows the plan that train executes under the same flags: all its tensor memory, by arena and "
              "by class. It needs no data. With -v or --json it lists every buffer's offset and lifetime.",
          .groups = training_flags({"Plan", {samples}, check_samples}),
          .examples = {{"See what training needs", "circlet plan-memory model.tflite"},
                       {"See how little the last layer needs",
                        "circlet plan-memory model.tflite --train-last 1 --optimizer sgd --threads 1"}},
          .run = run};
}

}  // namespace circlet::app
