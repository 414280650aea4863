// Index arithmetic for reading a tensor through reshapes and views, without copying it.
#pragma once

#include <optional>
#include <vector>

#include "base/strided.h"

namespace circlet {

struct WalkAxis {
  Index extent = 1;
  Index stride = 0;
  bool operator==(const WalkAxis&) const = default;
};

// Nested loops over a tensor's elements, the outermost first.
using Walk = std::vector<WalkAxis>;

// The same walk in the fewest axes.
Walk merged(const Walk& walk);

// `walk` is some of the axes of a transposed or broadcast dense tensor, which is this window on another. Returns the
// walk over that other, less the window's offset; or nothing if no loops can take it.
std::optional<Walk> through(const Strided& window, const Walk& walk);

// The window that undoes this one, if it is a transpose.
std::optional<Strided> inverse(const Strided& window);

// Splits the axes of equally long walks until all have the same extents. False if there is no such split.
bool align(std::vector<Walk>& walks);

}  // namespace circlet
