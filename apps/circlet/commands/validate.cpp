#include <algorithm>

#include "cli/flag_groups.h"
#include "commands/commands.h"
#include "report/diagnostics.h"
#include "report/terminal.h"
#include "report/text.h"
#include "report/units.h"

namespace circlet::app {
namespace {

struct Verdict {
  std::string path;
  std::vector<Diagnostic> diagnostics;

  Index count(Severity severity) const { return std::ranges::count(diagnostics, severity, &Diagnostic::severity); }
  bool ok() const { return count(Severity::Error) == 0; }
};

Choices<Purpose> purposes() { return {{"load", Purpose::Load}, {"run", Purpose::Run}, {"train", Purpose::Train}}; }

Json verdict_json(const Verdict& verdict) {
  return Json::object(
      {{"path", verdict.path}, {"ok", verdict.ok()}, {"diagnostics", Json::array(verdict.diagnostics, to_json)}});
}

std::string verdict_text(const Verdict& verdict, const std::string& purpose) {
  const std::string path = printable(verdict.path);
  std::string text;
  const std::vector<Diagnostic>& faults = verdict.diagnostics;
  for (auto fault = faults.begin(); fault != faults.end(); ++fault) {
    const Style style = fault->severity == Severity::Error ? Style::Red : Style::Yellow;
    text += fmt::format("{}: {} [{}]\n", styled(severity_name(fault->severity), style),
                        printable_message(located_message(verdict.path, *fault)), info(fault->code).id);
    const bool ends_run_of_code = fault + 1 == faults.end() || fault[1].code != fault->code;
    if (ends_run_of_code) text += fmt::format("  {}: {}\n", styled("hint", Style::Cyan), info(fault->code).remedy);
  }
  text += fmt::format("{}: {} to {}", path, verdict.ok() ? styled("fit", Style::Green) : styled("not fit", Style::Red),
                      purpose);
  for (const Severity severity : {Severity::Error, Severity::Warning}) {
    if (const Index count = verdict.count(severity)) text.append(", ").append(counted(count, severity_name(severity)));
  }
  return text + "\n";
}

int run(const Request& request) {
  const std::string purpose = word_for(purposes(), request.purpose);
  std::vector<Verdict> verdicts;
  for (const std::string& path : request.models) {
    verdicts.push_back({path, validate(path, request.purpose, request.settings.run.entry)});
    if (request.format == ReportFormat::Text) print(fitted(verdict_text(verdicts.back(), purpose), Stream::Out));
  }
  const Index files = std::ssize(verdicts);
  const Index passed = std::ranges::count_if(verdicts, &Verdict::ok);
  if (request.format == ReportFormat::Json) {
    print(document({{"for", purpose}, {"ok", passed == files}, {"files", Json::array(verdicts, verdict_json)}}));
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
  return {.name = "validate",
          .summary = "report every fault of every file",
          .description =
              "Checks each model's structure, operators, types and shapes, and reports all the faults that "
              "it finds. The exit status is 1 if any file has an error; warnings leave it at 0.",
          .takes_many_models = true,
          .groups = {{"Checks", {purpose}}, model_flags(), general_flags()},
          .examples = {{"Find out whether circlet can train a model", "circlet validate model.tflite --for train"},
                       {"Check a folder of models from a script", "circlet validate models/*.circle --json"}},
          .run = run};
}

}  // namespace circlet::app
