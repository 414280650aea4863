// Views of constants that take only the start of each long row. A decoder computes a mask from the position for all the
// places of its cache, of which a sequence needs few. Cutting the operands instead spares the whole.
#pragma once

#include <map>

#include "base/strided.h"
#include "graph/graph.h"

namespace circlet {

class RowCutter {
 public:
  // view(x, window), without computing the rest of a constant's rows where that can be avoided.
  Value view_of(Value x, const Strided& window) { return view_of(x, window, 0); }

 private:
  Value view_of(Value x, const Strided& window, int depth);
  // The first `count` elements along x's last axis.
  Value cut(Value x, Index count, int depth);
  Value cut_anew(Value x, Index count, int depth);

  std::map<std::pair<NodeId, Index>, Value> cuts_;  // all layers share a mask
};

}  // namespace circlet
