#include "jobs/c_export/c_export.h"

#include <algorithm>
#include <filesystem>

#include "backends/c/source_file.h"
#include "backends/c/spelling.h"
#include "jobs/c_export/c_header.h"

namespace circlet {

std::string c_header_path(const std::string& source_path) {
  std::filesystem::path path(source_path);
  const std::string name = path.filename().string();
  const auto is_barred = [](unsigned char letter) { return letter < ' ' || letter == '"' || letter == '\\'; };
  if (std::ranges::any_of(name, is_barred) || name.find("??") != std::string::npos) {
    fail(Code::Usage, "C cannot include a file named like '{}': leave out quotes, backslashes, line breaks and '?'",
         name);
  }
  return path.replace_extension(".h").string();
}

CFiles export_c(const Model& model, const CRequest& request, const std::string& source_path, const Warn& warn) {
  const std::filesystem::path header_path = c_header_path(source_path);
  const std::string prefix = c::identifier_from(header_path.stem().string());
  const CProgram program = compile_c_inference(model, request.settings.run);
  const c::CBackend backend = program.backend();
  c::FileScope scope{program.model, program.compiled};
  c::SourceFile source(scope, backend);

  c::NodeSite start = source.site();
  source.run(c::Start, start);
  source.define(init_signature(prefix), ".inputs = NULL", start);
  c::NodeSite predict = source.site();
  source.run(c::Predict, predict);
  source.define(predict_signature(prefix), ".inputs = inputs, .outputs = outputs", predict);

  return {.source = source.text(header_path.filename().string()),
          .header = c_header_text(program, prefix, "", warn),
          .prefix = prefix,
          .plan = program.plan(),
          .arena_bytes = program.arena_bytes(),
          .state_bytes = program.state_bytes,
          .constant_bytes = scope.flash.table_bytes(),
          .predict_macs = source.multiply_adds(c::Predict)};
}

Plan plan_c(const Model& model, const CRequest& request, const Warn& /*warn*/) {
  return compile_c_inference(model, request.settings.run).plan();
}

}  // namespace circlet
