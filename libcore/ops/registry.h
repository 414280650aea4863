// All operators, gathered from their families.
#pragma once

#include <span>
#include <vector>

#include "ops/operator.h"

namespace circlet {

using Family = std::vector<OperatorDefinition>;

#define FAMILY(name) Family name##_operators();
#include "ops/families/families.def"
#undef FAMILY

// In order of their types' names.
std::span<const OperatorDefinition> all_operators();

}  // namespace circlet
