// A setting's key as a flag. The command line speaks so, and checkpoints name their settings so.
#pragma once

#include <string>
#include <string_view>

#include "base/message.h"

namespace circlet {

// "--memory-budget" for memory_budget, and "-o" for o.
std::string flag_of(std::string_view key);

inline std::string with_flags(const Message& message) { return message.spelled(flag_of); }

}  // namespace circlet
