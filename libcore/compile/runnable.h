// Finds the operators that circlet cannot run or train through.
#pragma once

#include <vector>

#include "base/diagnostic.h"
#include "select/entry.h"

namespace circlet {

// A diagnostic for each operator that the entry's outputs depend on and that circlet cannot run, whatever its shapes.
std::vector<Diagnostic> find_unsupported(const Model& model, const Entry& entry);

// The tensors that can be computed without the blocked operators, and that those or the caller read.
std::vector<int> tensors_ahead_of(const Subgraph& subgraph, const std::vector<bool>& blocked);

// Throws one error that lists all of those, or else the first fault of an operator that the outputs depend on.
void require_runnable(const Model& model, const Entry& entry);

}  // namespace circlet
