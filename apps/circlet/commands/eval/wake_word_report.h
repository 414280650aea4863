// What `eval` adds for a wake word.
#pragma once

#include <string>

#include "jobs/infer/wake_word_errors.h"
#include "render/json.h"

namespace circlet::app {

std::string wake_word_text(const WakeWordErrors& errors);
Json wake_word_json(const WakeWordErrors& errors);

}  // namespace circlet::app
