#include "cli/flag_groups.h"
#include "commands/commands.h"
#include "jobs/evaluate.h"
#include "report/diagnostics.h"
#include "report/progress.h"
#include "report/terminal.h"
#include "report/units.h"

namespace circlet::app {
namespace {

int run_eval(const Request& request) {
  const std::string& path = request.models[0];
  const Evaluation result = evaluate(load_model(path), request.settings.run, warnings_about(path));
  const std::string& loss_name = word_for(loss_choices(), result.loss_kind);
  if (request.format == ReportFormat::Json) {
    print(document({{"samples", result.samples},
                    {"loss_function", loss_name},
                    {"loss", result.loss},
                    {"accuracy", result.accuracy}}));
  } else {
    print(fmt::format("{}: {} {}\n", counted(result.samples, "sample"), loss_name,
                      metrics_text(result.loss, result.accuracy)));
  }
  return 0;
}

}  // namespace

Command eval_command() {
  constexpr DataUse use = DataUse::Evaluate;
  return {.name = "eval",
          .summary = "measure loss and accuracy on data",
          .description = "Runs a model on data, and reports its mean loss and, for a classifier, its accuracy.",
          .groups = {model_flags(), data_flags(use), loss_flags(use), run_flags(use), general_flags()},
          .examples = {{"Score a model on 8-bit test images",
                        "circlet eval tuned.tflite --input x.npy --target y.npy --rescale 1/255"}},
          .run = run_eval};
}

}  // namespace circlet::app
