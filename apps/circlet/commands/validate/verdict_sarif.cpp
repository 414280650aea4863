// SARIF 2.1.0, with all that GitHub code scanning requires.
#include <filesystem>

#include "commands/validate/verdict.h"
#include "render/diagnostics.h"
#include "render/escape.h"
#include "settings/flag_spelling.h"
#include "term/text.h"

namespace circlet::app {
namespace {

Json message(std::string_view text) { return Json::object({{"text", text}}); }

Json rule(std::size_t index) {
  const CodeInfo& code = all_codes()[index];
  return Json::object({{"id", code.id},
                       {"shortDescription", message(with_flags(code.meaning))},
                       {"fullDescription", message(with_flags(code.meaning))},
                       {"help", message(with_flags(finding_remedy(static_cast<Code>(index))))}});
}

// In a result's message, brackets would make a link and braces a placeholder.
std::string message_text(std::string_view text) {
  std::string out;
  for (const char c : printable(text)) {
    if (c == '{' || c == '}') out += c;
    if (c == '(' && out.ends_with(']')) out += ' ';
    out += c;
  }
  return out;
}

std::string file_uri(const std::string& path) {
  const std::filesystem::path normal = std::filesystem::path(path).lexically_normal();
  return (normal.is_absolute() ? "file://" : "") + uri_text(normal.string());
}

// "subgraph 0/operator 3", or nothing for a fault of the whole file.
Json logical_locations(const Place& place) {
  std::vector<std::string> parts;
  if (place.subgraph >= 0) parts.push_back(fmt::format("subgraph {}", place.subgraph));
  if (place.op >= 0) parts.push_back(fmt::format("operator {}", place.op));
  if (place.tensor >= 0) parts.push_back(fmt::format("tensor {}", place.tensor));
  if (parts.empty()) return {};
  return std::vector{Json::object({{"fullyQualifiedName", join(parts, "/")}})};
}

Json result(const Verdict& verdict, const Diagnostic& found) {
  // A model has no lines, but GitHub wants a region.
  const Json physical = Json::object(
      {{"artifactLocation", Json::object({{"uri", file_uri(verdict.path)}})},
       {"region", Json::object({{"startLine", 1}, {"startColumn", 1}, {"endLine", 1}, {"endColumn", 1}})}});
  const Json location =
      Json::object({{"physicalLocation", physical}, {"logicalLocations", logical_locations(found.place)}});
  return Json::object({{"ruleId", info(found.code).id},
                       {"ruleIndex", static_cast<int>(found.code)},
                       {"level", verdict.fails_on(found) ? "error" : "warning"},
                       {"message", message(message_text(with_flags(found.message)))},
                       {"locations", std::vector{location}}});
}

}  // namespace

std::string verdicts_sarif(const std::vector<Verdict>& verdicts) {
  std::vector<Json> results;
  for (const Verdict& verdict : verdicts) {
    for (const Diagnostic& found : verdict.diagnostics) results.push_back(result(verdict, found));
  }
  const Json rules = Json::indexed(all_codes().size(), rule);
  const Json driver = Json::object({{"name", "circlet"}, {"version", CIRCLET_VERSION}, {"rules", rules}});
  const Json run = Json::object({{"tool", Json::object({{"driver", driver}})}, {"results", results}});
  const Json log = Json::object(
      {{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"}, {"version", "2.1.0"}, {"runs", std::vector{run}}});
  return log.text() + "\n";
}

}  // namespace circlet::app
