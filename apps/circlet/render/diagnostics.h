// Errors and warnings, as text and as JSON.
#pragma once

#include <string>

#include "base/diagnostic.h"
#include "render/json.h"

namespace circlet::app {

const char* severity_name(Severity severity);

// The message behind the model's path, unless it is about another file or about none.
std::string located_message(const std::string& model_path, const Diagnostic& diagnostic);

// What to do about a finding of a check. A check's budget is for an interpreter's arena, where nothing trains.
Message finding_remedy(Code code);

Json to_json(const Diagnostic& diagnostic);
Json to_json(const Diagnostic& diagnostic, const Message& remedy);

// Logs a job's warnings about this model.
Warn warnings_about(const std::string& model_path);

}  // namespace circlet::app
