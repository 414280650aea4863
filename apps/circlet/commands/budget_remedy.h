// What to do about a memory budget that no plan meets.
#pragma once

#include <string_view>

#include "base/message.h"
#include "cli/request.h"

namespace circlet::app {

// It names only the flags that this command takes for this model, and that would change something.
Message budget_remedy(std::string_view command, const Request& request, bool is_language_model);

}  // namespace circlet::app
