// How each primitive of a decoding step is computed for all the positions of a sequence at once.
#pragma once

#include <span>

#include "compile/lifted.h"
#include "compile/row_cutter.h"

namespace circlet {

// Adds the nodes that stand for `step`, given those that stand for its inputs. Throws at one that has no such form.
Lifted lift_node(Value step, std::span<const Lifted> inputs, RowCutter& cutter);

}  // namespace circlet
