// The versions of operators that LiteRT takes.
#pragma once

#include "model/model.h"

namespace circlet {

// The code's own, unless LiteRT has no such version. ONE's tools write 1 for every operator, and ignore it.
int tflite_operator_version(const OperatorCode& code);

}  // namespace circlet
