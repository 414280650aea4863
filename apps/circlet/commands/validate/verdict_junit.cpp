// JUnit XML, with a test case for each file.
#include <pugixml.hpp>
#include <sstream>

#include "commands/validate/verdict.h"
#include "render/diagnostics.h"
#include "settings/flag_spelling.h"
#include "term/text.h"

namespace circlet::app {
namespace {

// XML has no way to hold control codes or invalid UTF-8, so all text of a user's is made printable first.
void set_attribute(pugi::xml_node element, const char* name, std::string_view text) {
  element.append_attribute(name) = printable(text).c_str();
}

std::string listing(const Verdict& verdict) {
  std::string text;
  for (const Diagnostic& found : verdict.diagnostics) {
    text +=
        fmt::format("{}: {} [{}]\n  hint: {}\n", severity_name(found.severity), printable(with_flags(found.message)),
                    info(found.code).id, with_flags(finding_remedy(found.code)));
  }
  return text;
}

// Most readers show only one failure of a case, so it lists every diagnostic.
void add_outcome(pugi::xml_node test_case, const Verdict& verdict) {
  if (verdict.diagnostics.empty()) return;
  const pugi::xml_node outcome = test_case.append_child(verdict.ok() ? "system-out" : "failure");
  outcome.text() = listing(verdict).c_str();
  if (verdict.ok()) return;
  const Diagnostic& first =
      *std::ranges::find_if(verdict.diagnostics, [&](const Diagnostic& found) { return verdict.fails_on(found); });
  set_attribute(outcome, "type", info(first.code).id);
  set_attribute(outcome, "message", with_flags(first.message));
}

}  // namespace

std::string verdicts_junit(const std::vector<Verdict>& verdicts, const std::string& purpose) {
  pugi::xml_document xml;
  const pugi::xml_node declaration = xml.append_child(pugi::node_declaration);
  set_attribute(declaration, "version", "1.0");
  set_attribute(declaration, "encoding", "UTF-8");

  pugi::xml_node suites = xml.append_child("testsuites");
  pugi::xml_node suite = suites.append_child("testsuite");
  set_attribute(suite, "name", "circlet validate --for " + purpose);
  for (pugi::xml_node counts : {suites, suite}) {
    counts.append_attribute("tests") = verdicts.size();
    counts.append_attribute("failures") = std::ranges::count(verdicts, false, &Verdict::ok);
    counts.append_attribute("errors") = 0;
  }
  suite.append_attribute("skipped") = 0;

  for (const Verdict& verdict : verdicts) {
    const pugi::xml_node test_case = suite.append_child("testcase");
    set_attribute(test_case, "classname", "circlet.validate." + purpose);
    set_attribute(test_case, "name", verdict.path);
    set_attribute(test_case, "file", verdict.path);
    add_outcome(test_case, verdict);
  }
  std::ostringstream text;
  xml.save(text, "  ");
  return text.str();
}

}  // namespace circlet::app
