// JUnit XML, with a test case for each file.
#include "commands/validate/verdict.h"
#include "render/diagnostics.h"
#include "render/escape.h"
#include "settings/flag_spelling.h"

namespace circlet::app {
namespace {

std::string listing(const Verdict& verdict) {
  std::string text;
  for (const Diagnostic& found : verdict.diagnostics) {
    const CodeInfo& code = info(found.code);
    text += fmt::format("{}: {} [{}]\n  hint: {}\n", severity_name(found.severity), xml_text(with_flags(found.message)),
                        code.id, xml_text(with_flags(code.remedy)));
  }
  return text;
}

// Most readers show only one failure of a case, so it lists every diagnostic.
std::string outcome(const Verdict& verdict) {
  if (verdict.diagnostics.empty()) return "";
  if (verdict.ok()) return fmt::format("<system-out>{}</system-out>", listing(verdict));
  const Diagnostic& first =
      *std::ranges::find_if(verdict.diagnostics, [&](const Diagnostic& found) { return verdict.fails_on(found); });
  return fmt::format(R"(<failure type="{}" message="{}">{}</failure>)", info(first.code).id,
                     xml_text(with_flags(first.message)), listing(verdict));
}

}  // namespace

std::string verdicts_junit(const std::vector<Verdict>& verdicts, const std::string& purpose) {
  std::string cases;
  for (const Verdict& verdict : verdicts) {
    cases += fmt::format("    <testcase classname=\"circlet.validate.{0}\" name=\"{1}\" file=\"{1}\">{2}</testcase>\n",
                         purpose, xml_text(verdict.path), outcome(verdict));
  }
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="{0}" failures="{1}" errors="0">
  <testsuite name="circlet validate --for {2}" tests="{0}" failures="{1}" errors="0" skipped="0">
{3}  </testsuite>
</testsuites>
)",
                     verdicts.size(), std::ranges::count(verdicts, false, &Verdict::ok), purpose, cases);
}

}  // namespace circlet::app
