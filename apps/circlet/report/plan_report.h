// What `plan-memory` prints.
#pragma once

#include <string>

#include "memory/plan.h"

namespace circlet::app {

// "4.07 MiB of tensor memory, 2 threads, micro-batch 1".
std::string plan_summary(const Plan& plan);

std::string plan_text(const Plan& plan, bool list_buffers);
std::string plan_json(const Plan& plan);

}  // namespace circlet::app
