#include "report/verdict.h"

#include "report/diagnostics.h"
#include "report/log.h"
#include "report/terminal.h"
#include "report/text.h"
#include "report/units.h"

namespace circlet::app {

std::string verdict_text(const Verdict& verdict, const std::string& purpose) {
  std::string text;
  const std::vector<Diagnostic>& faults = verdict.diagnostics;
  for (auto fault = faults.begin(); fault != faults.end(); ++fault) {
    const Style style = fault->severity == Severity::Error ? Style::Red : Style::Yellow;
    text += fmt::format("{}: {} [{}]\n", styled(severity_name(fault->severity), style),
                        printable_message(located_message(verdict.path, *fault)), info(fault->code).id);
    const bool ends_run_of_code = fault + 1 == faults.end() || fault[1].code != fault->code;
    if (ends_run_of_code) text += fmt::format("  {}: {}\n", styled("hint", Style::Cyan), info(fault->code).remedy);
  }
  text += fmt::format("{}: {} to {}", printable(verdict.path),
                      verdict.ok() ? styled("fit", Style::Green) : styled("not fit", Style::Red), purpose);
  if (!verdict.ok() && verdict.count(Severity::Error) == 0) text += " under --strict";
  for (const Severity severity : {Severity::Error, Severity::Warning}) {
    if (const Index count = verdict.count(severity)) text.append(", ").append(counted(count, severity_name(severity)));
  }
  return text + "\n";
}

std::string verdicts_json(const std::vector<Verdict>& verdicts, const std::string& purpose) {
  const auto file = [](const Verdict& verdict) {
    const Json diagnostics = Json::array(verdict.diagnostics, [](const Diagnostic& found) { return to_json(found); });
    return Json::object({{"path", verdict.path}, {"ok", verdict.ok()}, {"diagnostics", diagnostics}});
  };
  return document(
      {{"for", purpose}, {"ok", std::ranges::all_of(verdicts, &Verdict::ok)}, {"files", Json::array(verdicts, file)}});
}

}  // namespace circlet::app
