// What `plan-memory --buffers` prints, in the terms of the file that it read.
#pragma once

#include <string>

#include "memory/plan.h"

namespace circlet::app {

std::string buffers_text(const Arena& arena, bool list_buffers);
std::string buffers_csv(const Arena& arena);

}  // namespace circlet::app
