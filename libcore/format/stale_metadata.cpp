#include "format/stale_metadata.h"

namespace circlet {

void drop_memory_plans(Model& model, const Warn& warn) {
  std::erase_if(model.metadata, [&](const Metadata& entry) {
    if (entry.name != "OfflineMemoryAllocation" && entry.name != "ONE_execution_plan_table") return false;
    warn({.code = Code::StaleMetadata,
          .message = fmt::format("dropped the metadata '{}', a memory plan for the old tensors", entry.name),
          .severity = Severity::Warning});
    return true;
  });
}

}  // namespace circlet
