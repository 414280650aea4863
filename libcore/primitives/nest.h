// Loops over broadcast and strided operands.
#pragma once

#include <initializer_list>
#include <vector>

#include "graph/primitive.h"
#include "kernels/loop.h"

namespace circlet {

// The loops over one sample's strided operands, the output first. A call adds the sample axis around them.
class Nest {
 public:
  // All operands have the same shape.
  Nest(std::initializer_list<Strided> operands);

  // This thread's share of the loops for the whole call, whose operands are its output and its inputs.
  kernels::Loop for_call(const Call& call) const;
  // All the loops over `samples` samples, which lie `sample_strides` apart.
  kernels::Loop for_samples(Index samples, const kernels::Loop::PerOperand& sample_strides) const;

 private:
  kernels::Loop::PerOperand offset_{};
  std::vector<kernels::Loop::Axis> axes_;
};

bool is_empty(const kernels::Loop& loop);

// Calls body(T{}) with the element's C++ type.
template <class Body>
void with_type(Element element, Body body) {
  element == Element::Real ? body(float{}) : body(std::int64_t{});
}

}  // namespace circlet
