#include "jobs/c_export/c_export.h"

#include <algorithm>
#include <filesystem>

#include "backends/c/source_file.h"
#include "backends/c/spelling.h"
#include "backends/c/training_calls.h"
#include "jobs/c_export/c_header.h"
#include "jobs/c_export/training_functions.h"

namespace circlet {
namespace {

// `training` may be null.
CFiles files_of(const CProgram& program, const CTraining* training, const std::filesystem::path& header_path,
                const Warn& warn) {
  const std::string prefix = c::identifier_from(header_path.stem().string());
  const bool trains = training != nullptr;
  const c::CBackend backend = program.backend();
  c::FileScope scope{program.model, program.compiled, trains ? training->rule : c::TrainingRule{}};
  c::SourceFile source(scope, backend);

  c::NodeSite start = source.site();
  if (trains) c::emit_state_start(training->state, "arena", start);
  source.run(c::Start, start);
  if (trains) c::emit_state_seal(training->state, "arena", start);
  source.define(init_signature(prefix), ".inputs = NULL", start);
  c::NodeSite predict = source.site();
  source.run(c::Predict, predict);
  source.define(predict_signature(prefix), ".inputs = inputs, .outputs = outputs", predict);
  if (trains) define_training(*training, prefix, source);

  const Index train_macs = source.multiply_adds(c::Train) + source.multiply_adds(c::Finish);
  return {.source = source.text(header_path.filename().string()),
          .header = c_header_text(program, prefix, trains ? declare_training(*training, prefix) : "", warn),
          .prefix = prefix,
          .plan = program.plan(),
          .arena_bytes = program.arena_bytes(),
          .state_bytes = program.state_bytes,
          .constant_bytes = scope.flash.table_bytes(),
          .predict_macs = source.multiply_adds(c::Predict),
          .train_macs = trains ? std::optional(train_macs) : std::nullopt};
}

}  // namespace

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
  if (!request.trains) return files_of(compile_c_inference(model, request.settings.run), nullptr, header_path, warn);
  const CTraining training = compile_c_training(model, request.settings, warn);
  return files_of(training.program, &training, header_path, warn);
}

Plan plan_c(const Model& model, const CRequest& request, const Warn& warn) {
  return request.trains ? compile_c_training(model, request.settings, warn).program.plan()
                        : compile_c_inference(model, request.settings.run).plan();
}

}  // namespace circlet
