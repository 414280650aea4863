#include <algorithm>
#include <set>

#include "cli/flag_groups.h"
#include "cli/runtime_flags.h"
#include "commands/auto_selection.h"
#include "commands/commands.h"
#include "commands/export/c_flags.h"
#include "commands/export/c_output.h"
#include "commands/plan_memory/plan_arena.h"
#include "commands/plan_memory/plan_buffers.h"
#include "commands/plan_memory/plan_page.h"
#include "commands/plan_memory/plan_report.h"
#include "commands/train_config_output.h"
#include "jobs/train/train.h"
#include "memory/interpreter_plan.h"
#include "render/diagnostics.h"
#include "settings/values.h"
#include "term/terminal.h"

namespace circlet::app {
namespace {

std::string report(const Request& request, const Plan& plan, const ChosenSettings& chosen) {
  switch (request.format) {
    case ReportFormat::Json: return plan_json(plan, request.plan_mode, chosen.flags);
    case ReportFormat::Html: return plan_page(request.models[0], plan, request.plan_mode);
    case ReportFormat::Csv: return plan_csv(plan);
    default: return plan_text(plan, request.verbosity == Verbosity::Verbose, request.plan_mode) + chosen.text();
  }
}

Plan training_plan(const Request& request, const Model& model, const TrainSettings& settings) {
  std::vector<ConstantUse> selected;
  Plan plan = plan_training(model, settings, request.samples, warnings_about(request.models[0]), &selected);
  TrainConfigOutput config(request, model);
  config.describe(selected);
  if (OutputFile* file = config.file()) file->commit();
  return plan;
}

void print_plan(const Request& request, const Plan& plan, const ChosenSettings& chosen) {
  print(report(request, plan, chosen));
  // These two have no place for the choice.
  if (chosen.flags && (request.format == ReportFormat::Html || request.format == ReportFormat::Csv)) {
    log_progress(chosen.line());
  }
}

void print_c_plan(const Request& request, const Model& model) {
  CRequest wanted = c_request_of(model, request, request.plan_mode == PlanMode::Train);
  ChosenSettings chosen;
  if (wanted.trains && wanted.settings.auto_select) {
    // The trials keep train's batch size, since a few single samples say little about a layer.
    chosen = choose_settings(model, request, [&](const Selection& selection) {
      wanted.settings.selection = selection;
      plan_c(model, wanted, ignore_warning);
    });
    wanted.settings.selection = chosen.settings.selection;
  }
  print_plan(request, plan_c(model, wanted, warnings_about(request.models[0])), chosen);
}

bool plans_arena(const Request& request) {
  return request.runtime == Runtime::TfliteMicro && request.plan_mode == PlanMode::Inference;
}

int run_plan_memory(const Request& request) {
  if (request.buffers_path) return plan_buffers(request);
  const Model model = load_model(request.models[0]);
  if (request.plans_for_c) {
    print_c_plan(request, model);
    return 0;
  }
  if (plans_arena(request)) {
    print_arena_plan(request, model);
    return 0;
  }
  const ChosenSettings chosen = choose_settings(model, request);
  const Plan plan = request.plan_mode == PlanMode::Inference
                        ? plan_interpreter(model, choose_entry(model, request.settings.run.entry).subgraph)
                        : training_plan(request, model, chosen.settings);
  print_plan(request, plan, chosen);
  return 0;
}

void check_arena_plan(const Request& request) {
  if (plans_arena(request)) {
    if (request.format == ReportFormat::Text || request.format == ReportFormat::Json) return;
    fail(Code::Usage, "--runtime reports as text or JSON: drop it or --format");
  }
  if (request.config_path) return;  // it may also be that of validate
  const bool has_idle_budget = request.plan_mode == PlanMode::Inference && request.given("--memory-budget");
  if (request.runtime || request.given("--pointer-bytes") || has_idle_budget) {
    fail(Code::Usage,
         "an interpreter's arena is planned only for TFLite Micro: give --mode inference --runtime tflite-micro");
  }
}

void check_inference(const Request& request) {
  // TFLite Micro always starts at subgraph 0.
  const std::set<std::string_view> taken{"--mode", "--runtime", "--pointer-bytes",
                                         plans_arena(request) ? "--memory-budget" : "--signature"};
  for (const FlagGroup& group : plan_memory_command().groups) {
    if (group.title == "General") continue;
    for (const Flag& flag : group.flags) {
      if (!request.given(flag.name) || taken.contains(flag.name)) continue;
      fail(Code::Usage, "{} plans the file as it is, and takes no {}: drop one of the two",
           plans_arena(request) ? "--runtime" : "--mode inference", flag.name);
    }
  }
}

bool serves_trial_runs(const FlagGroup& group, const Flag& flag) {
  static constexpr std::string_view others[] = {"--ignore-label", "--lr", "--seed", "--threads"};
  return group.title == "Data" || group.title == "Sound and sensors" || std::ranges::count(others, flag.name) > 0;
}

void check_c_plan(Request& request) {
  const bool trains = request.plan_mode == PlanMode::Train;
  if (!trains) request.plan_mode = PlanMode::CInference;
  if (request.config_path) return;  // it may be that of a training run
  for (const FlagGroup& group : plan_memory_command().groups) {
    if (group.title == "General" || group.title == "Model") continue;
    for (const Flag& flag : group.flags) {
      const bool is_own = flag.name == "--exported-c" || flag.name == "--mode" || flag.name == "--memory-budget";
      if (!request.given(flag.name) || is_own || (trains && shapes_c_training(flag))) continue;
      if (trains && request.settings.auto_select && serves_trial_runs(group, flag)) continue;
      fail(Code::Usage, "exported C{} takes no {}: drop it", trains ? "" : " without training", flag.name);
    }
  }
}

void check_plan_flags(Request& request) {
  if (request.plans_for_c) return check_c_plan(request);
  check_arena_plan(request);
  if (request.plan_mode == PlanMode::Inference) check_inference(request);
  if (request.samples && !request.settings.run.data.empty()) {
    fail(Code::Usage, "--samples stands in for data: give either it or --input and --target");
  }
}

}  // namespace

Command plan_memory_command() {
  const Flag samples{"--samples", "N", "Plan for a data set of N samples, in place of its files.",
                     [](Request& r, const std::string& value) { r.samples = parse_count(value); }};
  const Flag mode = choice_flag(
      {.name = "--mode",
       .value_name = "MODE",
       .help = "Plan circlet's training, or the tensors that an interpreter such as TFLite Micro needs to run the "
               "file. The latter works on any model, and takes only --signature or --runtime.",
       .default_value = "train"},
      Choices<PlanMode>{{"train", PlanMode::Train}, {"inference", PlanMode::Inference}},
      [](Request& r, PlanMode value) { r.plan_mode = value; });
  const Flag exported{"--exported-c", "",
                      "Plan the arena of export -o NAME.c: with training, or without under --mode inference. With "
                      "--auto-select and data, it prints the selection flags to export with.",
                      [](Request& r, const std::string&) { r.plans_for_c = true; }};
  const Flag runtime = runtime_flag(
      "Under --mode inference, give this interpreter's whole arena, which --memory-budget then limits. Only that of "
      "tflite-micro is known.");
  std::vector<FlagGroup> groups =
      training_flags({"Plan", {mode, runtime, pointer_bytes_flag(), exported, samples}, check_plan_flags});
  groups.back() = general_flags({{"text", ReportFormat::Text},
                                 {"json", ReportFormat::Json},
                                 {"html", ReportFormat::Html},
                                 {"csv", ReportFormat::Csv}});
  groups.insert(groups.begin() + 1, buffer_list_flags());
  return {.name = "plan-memory",
          .summary = "show the memory plan that train executes",
          .description =
              "Shows the plan that train executes under the same flags: all its tensor memory, by arena and "
              "by class, and the step at the peak. It needs no data. With -v, and as JSON or CSV, it lists every "
              "buffer's offset and lifetime; as HTML it draws them.",
          .groups = std::move(groups),
          .examples = {{"See what training needs", "circlet plan-memory model.tflite"},
                       {"See how little the last layer needs",
                        "circlet plan-memory model.tflite --train-last 1 --optimizer sgd --threads 1"},
                       {"Draw memory over time", "circlet plan-memory model.tflite --format html > plan.html"},
                       {"See what TFLite Micro needs",
                        "circlet plan-memory model.tflite --mode inference --runtime tflite-micro"}},
          .run = run_plan_memory};
}

}  // namespace circlet::app
