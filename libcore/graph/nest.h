// Loops over broadcast and strided operands.
#pragma once

#include <initializer_list>
#include <vector>

#include "base/strided.h"
#include "kernels/loop.h"

namespace circlet {

// The loops over one sample's strided operands, the output first. A call adds the sample axis around them.
class Nest {
 public:
  // All operands have the same shape. Throws if they need more loops than a kernel has.
  Nest(std::initializer_list<Strided> operands);

  // All the loops over `samples` samples, which lie `sample_strides` apart.
  kernels::Loop for_samples(Index samples, const kernels::Loop::PerOperand& sample_strides) const;

 private:
  kernels::Loop::PerOperand offset_{};
  std::vector<kernels::Loop::Axis> axes_;
};

// Throws if copying these elements needs more loops than a kernel has, so that a model is refused as it is lowered.
void require_few_loops(const Strided& window);

}  // namespace circlet
