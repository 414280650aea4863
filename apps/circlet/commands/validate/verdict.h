// What `validate` finds, and the forms in which it prints that.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "base/diagnostic.h"
#include "base/shape.h"

namespace circlet::app {

struct Verdict {
  std::string path;
  std::vector<Diagnostic> diagnostics;
  bool strict = false;
  std::optional<Index> runtime_bytes;  // the arena, if a budget asked for it

  Index count(Severity severity) const { return std::ranges::count(diagnostics, severity, &Diagnostic::severity); }
  // TensorFlow's own converter does not align constants, so that warning would fail nearly every model.
  bool fails_on(const Diagnostic& diagnostic) const {
    return diagnostic.severity == Severity::Error || (strict && diagnostic.code != Code::UnalignedData);
  }
  bool ok() const {
    return std::ranges::none_of(diagnostics, [&](const Diagnostic& found) { return fails_on(found); });
  }
};

std::string verdict_text(const Verdict& verdict, const std::string& purpose);
std::string verdicts_json(const std::vector<Verdict>& verdicts, const std::string& purpose);
std::string verdicts_junit(const std::vector<Verdict>& verdicts, const std::string& purpose);
std::string verdicts_sarif(const std::vector<Verdict>& verdicts);

}  // namespace circlet::app
