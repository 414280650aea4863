// Making an operator fit operands whose shapes have changed.
#pragma once

#include <optional>
#include <vector>

#include "model/model.h"

namespace circlet {

// The elements of an integer operand. Empty unless it is stored.
Shape stored_indexes(const Model& model, const Subgraph& subgraph, const Operator& op, int position);
// Others that read the constant keep it as it was. An operand that is computed stays.
void set_stored_index(Model& model, int subgraph, int op, int position, int element, Index value);
// Likewise for one size of a shape operand, also where a PACK gathers it. A size of -1 stays.
void set_stated_size(Model& model, int subgraph, int op, int position, int axis, Index size);
// Both in a RESHAPE's options and in its operand.
void set_reshaped_size(Model& model, int subgraph, int op, int axis, Index size);

// By output, from its configure check and the declared shapes of its inputs. Throws Error, or ShapeDependsOnData.
std::vector<std::optional<Shape>> inferred_shapes(const Model& model, int subgraph, int op);

}  // namespace circlet
