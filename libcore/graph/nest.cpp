#include "graph/nest.h"

#include "base/diagnostic.h"

namespace circlet {

using kernels::Loop;

Nest::Nest(std::initializer_list<Strided> operands) {
  const Shape& shape = operands.begin()->shape;
  if (element_count(shape) == 0) {
    axes_.push_back({.extent = 0});
    return;
  }
  Loop loop;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    Loop::Axis next{.extent = shape[axis]};
    for (std::size_t p = 0; p < operands.size(); ++p) next.stride[p] = operands.begin()[p].strides[axis];
    loop.append(next);
    if (loop.rank == Loop::max_rank) fail(Code::LimitExceeded, "a view has {} dimensions or more", Loop::max_rank);
  }
  for (std::size_t p = 0; p < operands.size(); ++p) offset_[p] = operands.begin()[p].offset;
  axes_.assign(loop.axes.begin(), loop.axes.begin() + loop.rank);
}

Loop Nest::for_samples(Index samples, const Loop::PerOperand& sample_strides) const {
  Loop loop;
  loop.offset = offset_;
  loop.append({samples, sample_strides});
  for (const Loop::Axis& axis : axes_) loop.append(axis);
  return loop;
}

void require_few_loops(const Strided& window) {
  if (std::ssize(window.shape) >= Loop::max_rank) static_cast<void>(Nest{Strided::whole(window.shape), window});
}

}  // namespace circlet
