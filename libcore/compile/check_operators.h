// Runs the configure checks over a whole model.
#pragma once

#include <vector>

#include "base/diagnostic.h"
#include "select/entry.h"

namespace circlet {

struct OperatorChecks {
  std::vector<Diagnostic> diagnostics;
  std::vector<std::vector<Index>> macs;  // by subgraph and operator
};

// Runs each operator's configure check, as far as its shapes can be known from the file, and compares what it infers
// with what the file declares. The model has passed check_structure().
OperatorChecks check_operators(const Model& model);

// Of one run of the subgraph, plus 1 so that it can divide.
double multiply_adds_of_run(const Model& model, int subgraph);

// For a model in which check_structure() found these faults: checks the operators that none of them touches.
OperatorChecks check_sound_operators(const Model& model, std::span<const Diagnostic> structure_faults);

}  // namespace circlet
