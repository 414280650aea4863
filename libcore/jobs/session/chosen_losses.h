// Which loss the user has asked of which output.
#pragma once

#include <span>

#include "compile/losses.h"
#include "settings/settings.h"

namespace circlet {

// Throws at a name that no output has.
LossOptions chosen_losses(const RunSettings& settings, std::span<const Port> outputs);

}  // namespace circlet
