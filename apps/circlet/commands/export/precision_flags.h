// The flags of export that quantize or dequantize, and which of them go together.
#pragma once

#include "cli/command.h"

namespace circlet::app {

FlagGroup precision_flags();

}  // namespace circlet::app
