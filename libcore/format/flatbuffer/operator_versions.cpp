#include "format/flatbuffer/operator_versions.h"

#include <algorithm>

namespace circlet {

// Version 1 of BROADCAST_TO was withdrawn when operator numbers outgrew a byte. Every other operator has it.
int tflite_operator_version(const OperatorCode& code) {
  return std::max(code.version, code.type == "BROADCAST_TO" ? 2 : 1);
}

}  // namespace circlet
