#include "commands/validate/verdict.h"

#include <fmt/ranges.h>

#include <map>

#include "render/diagnostics.h"
#include "settings/flag_spelling.h"
#include "term/terminal.h"
#include "term/text.h"
#include "term/units.h"
#include "validate/findings.h"

namespace circlet::app {
namespace {

using Repeats = std::vector<const Diagnostic*>;

// In the order of their first findings.
std::vector<Repeats> grouped_by_kind(const std::vector<Diagnostic>& findings) {
  std::vector<Repeats> groups;
  std::map<std::string, std::size_t> group_of_kind;
  for (const Diagnostic& finding : findings) {
    const auto [entry, is_new] = group_of_kind.try_emplace(kind_of_finding(finding), groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(&finding);
  }
  return groups;
}

// "  and 20 more like it, at operators 4, 7, 9, ...".
std::string repeats_line(const Repeats& repeats) {
  constexpr std::size_t shown = 8;
  const bool at_operators = repeats[0]->place.op >= 0;
  std::vector<int> numbers;
  for (std::size_t i = 1; i < std::min(repeats.size(), shown + 1); ++i) {
    const int number = at_operators ? repeats[i]->place.op : repeats[i]->place.tensor;
    if (number >= 0) numbers.push_back(number);
  }
  const std::string places = fmt::format(", at {} {}{}", at_operators ? "operators" : "tensors",
                                         fmt::join(numbers, ", "), repeats.size() > shown + 1 ? ", ..." : "");
  return fmt::format("  and {} more like it{}\n", repeats.size() - 1, numbers.empty() ? "" : places);
}

std::string repeats_text(const std::string& path, const Repeats& repeats) {
  const auto line = [&](const Diagnostic* fault) {
    const Style style = fault->severity == Severity::Error ? Style::Red : Style::Yellow;
    return fmt::format("{}: {} [{}]\n", styled(severity_name(fault->severity), style),
                       printable(located_message(path, *fault)), info(fault->code).id);
  };
  if (repeats.size() == 1) return line(repeats[0]);
  return line(repeats[0]) + (repeats.size() == 2 ? line(repeats[1]) : repeats_line(repeats));
}

}  // namespace

std::string verdict_text(const Verdict& verdict, const std::string& purpose) {
  std::string text;
  const std::vector<Repeats> groups = grouped_by_kind(verdict.diagnostics);
  for (auto group = groups.begin(); group != groups.end(); ++group) {
    text += repeats_text(verdict.path, *group);
    const Code code = group->front()->code;
    const bool ends_run_of_code = group + 1 == groups.end() || group[1].front()->code != code;
    if (ends_run_of_code)
      text += fmt::format("  {}: {}\n", styled("hint", Style::Cyan), with_flags(finding_remedy(code)));
  }
  text += fmt::format("{}: {} to {}", printable(verdict.path),
                      verdict.ok() ? styled("fit", Style::Green) : styled("not fit", Style::Red), purpose);
  if (!verdict.ok() && verdict.count(Severity::Error) == 0) text += " under --strict";
  if (verdict.runtime_bytes) text += ", an arena of " + counted(*verdict.runtime_bytes, "byte");
  for (const Severity severity : {Severity::Error, Severity::Warning}) {
    if (const Index count = verdict.count(severity)) text.append(", ").append(counted(count, severity_name(severity)));
  }
  return text + "\n";
}

std::string verdicts_json(const std::vector<Verdict>& verdicts, const std::string& purpose) {
  const auto file = [](const Verdict& verdict) {
    const Json diagnostics = Json::array(verdict.diagnostics, [](const Diagnostic& found) { return to_json(found); });
    return Json::object({{"path", verdict.path},
                         {"ok", verdict.ok()},
                         {"runtime_bytes", verdict.runtime_bytes},
                         {"diagnostics", diagnostics}});
  };
  return document(
      {{"for", purpose}, {"ok", std::ranges::all_of(verdicts, &Verdict::ok)}, {"files", Json::array(verdicts, file)}});
}

}  // namespace circlet::app
