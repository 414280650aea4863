// How each primitive of a decoding step is computed for all the positions of a sequence at once.
#pragma once

#include <span>

#include "base/diagnostic.h"
#include "compile/lifted.h"
#include "compile/row_cutter.h"

namespace circlet {

// A fault of the decoder itself, which is as wrong a token at a time as on a whole sequence.
class OpenMask : public Error {
 public:
  using Error::Error;
};

// Adds the nodes that stand for `step`, given those that stand for its inputs. Throws at one that has no such form.
Lifted lift_node(Value step, std::span<const Lifted> inputs, RowCutter& cutter);

}  // namespace circlet
