// A value of one decoding step, for all the positions of a sequence at once.
#pragma once

#include <optional>

#include "base/strided.h"
#include "graph/graph.h"

namespace circlet {

// The axis of a step's value that runs over a cache's places. It is known by its stride, which reshapes keep.
struct Places {
  Index count = 0;
  Index stride = 0;

  bool operator==(const Places&) const = default;
};

// How a step's elements lie in the value that stands for them. Positions are its outermost axis. With places, it is
// [what lies outside them, any positions, as many places as there are positions, what lies within a place], which
// gives attention's scores a row for each query.
struct Lifting {
  Index positions = 0;
  bool by_position = false;  // a cache is not: all positions read the same one
  std::optional<Places> places;

  // The axis of a window on the step's elements that runs over the places. Throws if the window cuts or mixes them.
  int place_axis(const Strided& window) const;
  // The same window on the lifted value, with an axis of positions ahead of that of places, or first if that is -1.
  // Along that axis it takes only the first places, also of a value that has none, such as a constant.
  Strided window(const Strided& of_step, Index step_count, int axis_of_places) const;
  Shape shape(const Shape& of_step) const;
};

struct Lifted {
  // What a mask has done to the value. One of bools closes nothing until it selects or multiplies.
  enum class Mask { None, Bools, Closes };

  Value value;
  Lifting lifting;
  Mask mask = Mask::None;
};

}  // namespace circlet
