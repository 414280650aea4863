#include "format/stale_metadata.h"

#include <algorithm>

namespace circlet {
namespace {

void drop(Model& model, std::initializer_list<std::string_view> names, std::string_view what, const Warn& warn) {
  std::erase_if(model.metadata, [&](const Metadata& entry) {
    if (std::ranges::find(names, entry.name) == names.end()) return false;
    warn({.code = Code::StaleMetadata,
          .message = fmt::format("dropped the metadata '{}', {}", entry.name, what),
          .severity = Severity::Warning});
    return true;
  });
}

}  // namespace

void drop_memory_plans(Model& model, const Warn& warn) {
  drop(model, {"OfflineMemoryAllocation", "ONE_execution_plan_table"}, "a memory plan for the old tensors", warn);
}

void drop_operator_lists(Model& model, const Warn& warn) {
  drop(model, {"ONE_op_table", "CIRCLE_TRAINING"}, "which numbers the old operators", warn);
}

void drop_graph_descriptions(Model& model, const Warn& warn) {
  drop(model, {"ONE_op_table", "CIRCLE_TRAINING", "TFLITE_METADATA"}, "which describes the old operators and outputs",
       warn);
}

}  // namespace circlet
