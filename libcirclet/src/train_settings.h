// From the public options to the jobs' settings.
#pragma once

#include "circlet/circlet.h"
#include "settings/settings.h"

namespace circlet::api {

// The jobs trust their settings, so this throws a usage error at options that the program's flags would refuse.
TrainSettings train_settings(const Options& options, const Warn& warn);

// The member of Options that has this key. Any other setting is spelled as the flag, which alone can give it.
std::string option_name(std::string_view key);

}  // namespace circlet::api
