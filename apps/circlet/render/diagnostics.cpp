#include "render/diagnostics.h"

#include <algorithm>

#include "settings/flag_spelling.h"
#include "term/log.h"

namespace circlet::app {
namespace {

bool is_about_the_model(Code code) {
  constexpr Code others[] = {Code::Io,    Code::BadData,     Code::OddData,      Code::CheckpointMismatch,
                             Code::Usage, Code::Interrupted, Code::BadCheckpoint};
  return std::ranges::count(others, code) == 0;
}

Json index_if_any(int index) { return index < 0 ? Json() : Json(index); }

}  // namespace

const char* severity_name(Severity severity) { return severity == Severity::Error ? "error" : "warning"; }

std::string located_message(const std::string& model_path, const Diagnostic& diagnostic) {
  return (is_about_the_model(diagnostic.code) ? model_path + ": " : "") + with_flags(diagnostic.message);
}

Message finding_remedy(Code code) {
  if (code != Code::OverBudget) return info(code).remedy;
  return compose("Raise @memory_budget, quantize a float model to int8, or take a model with a smaller input.");
}

Json to_json(const Diagnostic& diagnostic) { return to_json(diagnostic, finding_remedy(diagnostic.code)); }

Json to_json(const Diagnostic& diagnostic, const Message& remedy) {
  return Json::object({{"severity", severity_name(diagnostic.severity)},
                       {"code", info(diagnostic.code).id},
                       {"message", with_flags(diagnostic.message)},
                       {"hint", with_flags(remedy)},
                       {"subgraph", index_if_any(diagnostic.place.subgraph)},
                       {"operator", index_if_any(diagnostic.place.op)},
                       {"tensor", index_if_any(diagnostic.place.tensor)}});
}

Warn warnings_about(const std::string& model_path) {
  return [model_path](const Diagnostic& warning) { log_warning(located_message(model_path, warning)); };
}

}  // namespace circlet::app
