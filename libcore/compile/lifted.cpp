#include "compile/lifted.h"

#include <algorithm>

namespace circlet {
namespace {

[[noreturn]] void refuse_window() {
  fail(Code::NoDecoder, "it cuts or rearranges a cache's places; expected all of them, along an axis of their own");
}

std::optional<int> find_place_axis(const Strided& window, const Places& places) {
  for (int axis = 0; axis < std::ssize(window.shape); ++axis) {
    if (Places{window.shape[axis], window.strides[axis]} == places) return axis;
  }
  return std::nullopt;
}

}  // namespace

int Lifting::place_axis(const Strided& window) const {
  if (!places) return -1;
  const std::optional<int> axis = find_place_axis(window, *places);
  if (!axis) refuse_window();
  return *axis;
}

Strided Lifting::window(const Strided& of_step, Index step_count, int axis_of_places) const {
  Strided lifted = of_step;
  Index position_stride = step_count;
  if (places) {
    if (place_axis(of_step) != axis_of_places) refuse_window();
    position_stride = positions * places->stride;
    const Index block = places->count * places->stride, new_block = (by_position ? positions : 1) * position_stride;
    if (step_count % block != 0) refuse_window();
    Index lowest = of_step.offset % block, highest = lowest;  // within a place
    lifted.offset = of_step.offset / block * new_block + lowest;
    for (int axis = 0; axis < std::ssize(of_step.shape); ++axis) {
      const Index stride = of_step.strides[axis];
      if (axis == axis_of_places) continue;
      if (stride % block == 0) {
        lifted.strides[axis] = stride / block * new_block;
      } else {
        (stride < 0 ? lowest : highest) += stride * (of_step.shape[axis] - 1);
      }
    }
    if (lowest < 0 || highest >= places->stride) refuse_window();
  }
  if (axis_of_places >= 0) lifted.shape[axis_of_places] = positions;
  const int at = std::max(axis_of_places, 0);
  lifted.shape.insert(lifted.shape.begin() + at, positions);
  lifted.strides.insert(lifted.strides.begin() + at, by_position ? position_stride : 0);
  return lifted;
}

Shape Lifting::shape(const Shape& of_step) const {
  Shape lifted = of_step;
  int at = 0;
  if (places) {
    const std::optional<int> axis = find_place_axis(Strided::whole(of_step), *places);
    if (!axis) lifted = {element_count(of_step) / places->count / places->stride, places->count, places->stride};
    at = axis.value_or(1);
    lifted[at] = positions;
  }
  lifted.insert(lifted.begin() + at, by_position ? positions : 1);
  return lifted;
}

}  // namespace circlet
