// `predict --prompt`: its flags, and the answer as it comes.
#pragma once

#include "cli/command.h"

namespace circlet::app {

// With the rules on which other flags go with them.
FlagGroup prompt_flags();

int answer_prompt(const Request& request);

}  // namespace circlet::app
