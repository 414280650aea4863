#include <algorithm>
#include <string>
#include <vector>

#include "base/diagnostic.h"
#include "cli/flag_groups.h"
#include "cli/runtime_flags.h"
#include "cli/spelling.h"
#include "commands/commands.h"
#include "commands/validate/model_paths.h"
#include "commands/validate/verdict.h"
#include "term/terminal.h"
#include "term/units.h"
#include "validate/arena/micro_arena.h"

namespace circlet::app {
namespace {

Choices<Purpose> purposes() { return {{"load", Purpose::Load}, {"run", Purpose::Run}, {"train", Purpose::Train}}; }

Choices<ReportFormat> verdict_formats() {
  return {{"text", ReportFormat::Text},
          {"json", ReportFormat::Json},
          {"junit", ReportFormat::Junit},
          {"sarif", ReportFormat::Sarif}};
}

Code parse_code(const std::string& word) {
  std::vector<std::string> ids;
  for (const CodeInfo& code : all_codes()) ids.emplace_back(code.id);
  if (const auto id = std::ranges::find(ids, word); id != ids.end()) return static_cast<Code>(id - ids.begin());
  const std::optional<std::string> nearest = nearest_word(word, ids);
  fail(Code::Usage, "--ignore expects a diagnostic's code, found '{}'; {}", word,
       nearest ? fmt::format("did you mean {}?", *nearest) : "docs/diagnostics.md lists them");
}

bool loads(const std::string& path) {
  try {
    load_model(path);
    return true;
  } catch (const Error&) {
    return false;
  }
}

// Whether later checks were skipped because of it. Only the errors of the last stage that was asked for skip none.
bool stops_checks(const Diagnostic& found, bool operators_were_last) {
  if (found.severity == Severity::Warning || info(found.code).id.starts_with("runtime-")) return false;
  if (found.code == Code::OverBudget) return false;
  return !operators_were_last || found.code == Code::LimitExceeded || found.code == Code::Internal;
}

void drop_ignored(Verdict& verdict, const Request& request) {
  const auto ignored = [&](const Diagnostic& found) { return request.ignored_codes.contains(found.code); };
  if (std::ranges::none_of(verdict.diagnostics, ignored)) return;
  const bool operators_were_last =
      request.purpose == Purpose::Load && !request.given("--runtime") && loads(verdict.path);
  std::erase_if(verdict.diagnostics,
                [&](const Diagnostic& found) { return ignored(found) && !stops_checks(found, operators_were_last); });
  for (Diagnostic& found : verdict.diagnostics) {
    if (ignored(found)) found.message += " (not ignored, since it leaves the file partly unchecked)";
  }
}

void check_arena(Verdict& verdict, const Request& request) {
  const std::optional<Index> budget = request.settings.run.memory_budget;
  if (!budget || request.runtime != Runtime::TfliteMicro || !loads(verdict.path)) return;
  try {
    const MicroArena arena = plan_micro_arena(load_model(verdict.path), request.pointer_bytes);
    verdict.runtime_bytes = arena.bytes();
    std::ranges::move(check_micro_arena(arena, budget), std::back_inserter(verdict.diagnostics));
  } catch (const Error& error) {
    verdict.diagnostics.push_back(error.diagnostic());
  }
}

void check_arena_flags(const Request& request) {
  if (request.config_path) return;  // it may be that of a training run
  const bool has_budget = request.settings.run.memory_budget.has_value();
  if (has_budget && request.runtime != Runtime::TfliteMicro) {
    fail(Code::Usage,
         "--memory-budget limits TFLite Micro's arena: add --runtime tflite-micro, or use plan-memory for training");
  }
  if (!has_budget && request.given("--pointer-bytes")) fail(Code::Usage, "--pointer-bytes needs --memory-budget");
}

// A file gives one verdict, and a folder one for each of its models.
std::vector<Verdict> judge(const std::string& argument, const Request& request) {
  std::vector<Verdict> verdicts;
  try {
    for (const std::string& path : models_at(argument)) {
      verdicts.push_back(
          {path, validate(path, request.purpose, request.settings.run.entry, request.runtime), request.strict});
      check_arena(verdicts.back(), request);
      drop_ignored(verdicts.back(), request);
    }
  } catch (const Error& error) {
    verdicts.push_back({argument, {error.diagnostic()}});
  }
  return verdicts;
}

int run_validate(const Request& request) {
  const std::string purpose = word_for(purposes(), request.purpose);
  std::vector<Verdict> verdicts;
  for (const std::string& argument : request.models) {
    for (Verdict& verdict : judge(argument, request)) {
      if (request.format == ReportFormat::Text) print(fitted(verdict_text(verdict, purpose), Stream::Out));
      verdicts.push_back(std::move(verdict));
    }
  }
  const Index files = std::ssize(verdicts);
  const Index passed = std::ranges::count_if(verdicts, &Verdict::ok);
  if (request.format == ReportFormat::Json) {
    print(verdicts_json(verdicts, purpose));
  } else if (request.format == ReportFormat::Junit) {
    print(verdicts_junit(verdicts, purpose));
  } else if (request.format == ReportFormat::Sarif) {
    print(verdicts_sarif(verdicts));
  } else if (files > 1) {
    print(heading(fmt::format("{}: {} passed, {} failed", counted(files, "file"), passed, files - passed)));
  }
  return passed == files ? 0 : 1;
}

}  // namespace

Command validate_command() {
  const Flag purpose = choice_flag({.name = "--for",
                                    .value_name = "PURPOSE",
                                    .help = "Check only the format's rules, or also that circlet can run or train it.",
                                    .default_value = "load"},
                                   purposes(), [](Request& r, Purpose chosen) { r.purpose = chosen; });
  const Flag runtime = runtime_flag("Add this runtime's limits. --for then asks about it, and not about circlet.");
  Flag budget = flag_for(*find_setting("memory_budget"));
  budget.help = "With --runtime tflite-micro, fail a model whose whole arena is larger, such as 256KiB.";
  const Flag strict{"--strict", "", "Fail on warnings too, but for unaligned-data.",
                    [](Request& r, const std::string&) { r.strict = true; }};
  const Flag ignore{"--ignore", "CODE",
                    "Leave out diagnostics with this code, except errors that stop further checks. Repeatable.",
                    [](Request& r, const std::string& word) { r.ignored_codes.insert(parse_code(word)); }};
  return {
      .name = "validate",
      .summary = "report every fault of every file",
      .description =
          "Checks each model's structure, operators, types and shapes, and reports all the faults that "
          "it finds. A folder stands for every .circle, .tflite and .litertlm file under it. The exit status is 1 if "
          "any file has an error or, under --strict, a warning.",
      .takes_many_models = true,
      .groups = {{"Checks",
                  {purpose, runtime, budget, pointer_bytes_flag(), strict, repeatable(ignore)},
                  check_arena_flags},
                 setting_flags(SettingGroup::Model),
                 general_flags(verdict_formats())},
      .examples = {{"Find out whether circlet can train a model", "circlet validate model.tflite --for train"},
                   {"Check a folder of models in CI", "circlet validate models --strict --format junit > report.xml"}},
      .run = run_validate};
}

}  // namespace circlet::app
