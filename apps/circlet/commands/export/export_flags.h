// What export writes, and which of its flags go together.
#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace circlet::app {

enum class ExportKind { Model, Weights, ClassNames, C, MicroArray };

// By the extension. Throws a usage error for an unknown one.
ExportKind export_kind_of(const std::string& path);

bool writes_c(const Request& request);

std::vector<FlagGroup> export_flags();

}  // namespace circlet::app
