#include "commands/plan_memory/plan_arena.h"

#include <fmt/core.h>

#include "commands/plan_memory/plan_report.h"
#include "data/files/content_error.h"
#include "memory/interpreter_plan.h"
#include "render/diagnostics.h"
#include "render/json.h"
#include "render/table.h"
#include "term/terminal.h"
#include "term/text.h"
#include "term/units.h"
#include "validate/arena/micro_arena.h"

namespace circlet::app {
namespace {

struct ArenaPart {
  std::string_view name;
  Index MicroArena::* bytes;
  std::string_view holds;
};

constexpr ArenaPart arena_parts[] = {
    {"tensors", &MicroArena::tensors, "activations and kernels' scratch"},
    {"variables", &MicroArena::variables, "state that is kept between calls"},
    {"kernels", &MicroArena::kernels, "options, tables and channels' multipliers"},
    {"interpreter", &MicroArena::interpreter, "records of tensors and operators"},
    {"startup", &MicroArena::startup, "what more it needs while it allocates"},
};

std::string arena_note(int pointer_bytes) {
  return fmt::format(
      "This is TFLite Micro's whole arena, aligned to 16 bytes, with its reference kernels and {}-byte pointers. "
      "Optimized kernels, such as CMSIS-NN's, take more. Constants stay in the file.",
      pointer_bytes);
}

std::string arena_plan_text(const Request& request, const MicroArena& arena) {
  using enum Table::Kind;
  Table table({{"Part"}, {"Bytes", Number}, {"Share", Number}, {"Holds", Elastic}});
  for (const ArenaPart& part : arena_parts) {
    const Index bytes = arena.*part.bytes;
    table.add({std::string(part.name), grouped(bytes),
               percent_text(static_cast<double>(bytes) / static_cast<double>(arena.bytes())), std::string(part.holds)});
  }
  std::string total = fmt::format("Total: {} ({})", size_text(arena.bytes()), counted(arena.bytes(), "byte"));
  if (const std::optional<Index> budget = request.settings.run.memory_budget) {
    total += fmt::format(", {} below the budget", counted(*budget - arena.bytes(), "byte"));
  }
  return fmt::format("Inference plan: an arena of {} in TFLite Micro\n{}\n\n{}{}", size_text(arena.bytes()),
                     fitted(arena_note(request.pointer_bytes), Stream::Out), table.render(), heading(total));
}

// The plan of the tensors alone keeps its keys.
std::string arena_plan_json(const Request& request, const Model& model, const MicroArena& arena) {
  Plan plan = plan_interpreter(model, 0);
  plan.budget_bytes = request.settings.run.memory_budget;
  Json parts = Json::object({});
  for (const ArenaPart& part : arena_parts) parts.add(part.name, arena.*part.bytes);
  Json report = plan_document(plan, PlanMode::Inference, {}, {arena_note(request.pointer_bytes)});
  report.add("runtime", "tflite-micro");
  report.add("pointer_bytes", request.pointer_bytes);
  report.add("runtime_bytes", arena.bytes());
  report.add("runtime_parts", parts);
  report.add("uncounted", arena.uncounted);
  return report.text() + "\n";
}

}  // namespace

void print_arena_plan(const Request& request, const Model& model) {
  const Warn warn = warnings_about(request.models[0]);
  for (Diagnostic& fault : check_runtime(model, Runtime::TfliteMicro, Purpose::Load)) {
    if (fault.severity != Severity::Error) continue;
    fault.message += "; validate lists all that keeps it from loading the model";
    fault.severity = Severity::Warning;
    warn(fault);
    break;
  }
  const MicroArena arena = plan_micro_arena(model, request.pointer_bytes);
  for (const Diagnostic& found : check_micro_arena(arena, request.settings.run.memory_budget)) {
    if (found.severity == Severity::Error) throw ContentError(Error(found), finding_remedy(found.code));
    warn(found);
  }
  print(request.format == ReportFormat::Json ? arena_plan_json(request, model, arena)
                                             : arena_plan_text(request, arena));
}

}  // namespace circlet::app
