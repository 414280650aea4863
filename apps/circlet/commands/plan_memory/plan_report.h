// What `plan-memory` prints.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/plan_mode.h"
#include "memory/plan.h"
#include "render/json.h"

namespace circlet::app {

// "4.07 MiB of tensor memory, 2 threads, micro-batch 1".
std::string plan_summary(const Plan& plan);

// "Training plan: " and the summary, or the like for inference.
std::string plan_title(const Plan& plan, PlanMode mode);

// Sentences on what the figure leaves out, and on what a budget made the planner give up.
std::vector<std::string> plan_notes(const Plan& plan, PlanMode mode);

std::string plan_text(const Plan& plan, bool list_buffers, PlanMode mode = PlanMode::Train);
// `selection` is the choice of --auto-select, as arguments.
std::string plan_json(const Plan& plan, PlanMode mode = PlanMode::Train,
                      const std::optional<std::vector<std::string>>& selection = {});
// That object with these notes, to add to.
Json plan_document(const Plan& plan, PlanMode mode, const std::optional<std::vector<std::string>>& selection,
                   const std::vector<std::string>& notes);
std::string plan_csv(const Plan& plan);

}  // namespace circlet::app
