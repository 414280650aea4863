// From the public options to the jobs' settings.
#pragma once

#include "circlet/circlet.h"
#include "settings/settings.h"

namespace circlet::api {

// The jobs trust their settings, so this throws a usage error at options that the program's flags would refuse.
TrainSettings train_settings(const Options& options);

}  // namespace circlet::api
