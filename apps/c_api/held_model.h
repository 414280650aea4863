// A model's file in memory.
#pragma once

#include <string>

#include "base/bytes.h"

namespace circlet::c_api {

struct HeldModel {
  std::string name;  // for messages, and to find the weights beside it
  Bytes file;
  std::string extension;  // of its format
};

// Each throws at the first fault of its structure.
HeldModel hold_model(Bytes file, std::string name = "<model>");
// Copies the file, which may then be rewritten.
HeldModel hold_model_at(const std::string& path);

}  // namespace circlet::c_api
