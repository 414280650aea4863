// Finds the operators that circlet cannot run or train through.
#pragma once

#include <vector>

#include "base/diagnostic.h"
#include "select/entry.h"

namespace circlet {

// A diagnostic for each operator that the entry's outputs depend on and that circlet cannot run, whatever its shapes.
std::vector<Diagnostic> find_unsupported(const Model& model, const Entry& entry);

// Throws one error that lists all of those, or else the first fault of an operator that the outputs depend on.
void require_runnable(const Model& model, const Entry& entry);

}  // namespace circlet
