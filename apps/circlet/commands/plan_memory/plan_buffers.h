// `plan-memory --buffers`: the allocator, for other tools' buffers.
#pragma once

#include "cli/command.h"

namespace circlet::app {

FlagGroup buffer_list_flags();

// Returns the exit status.
int plan_buffers(const Request& request);

}  // namespace circlet::app
