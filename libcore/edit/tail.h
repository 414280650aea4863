// The operators that lead to a model's first output, as a new head has to understand them.
#pragma once

#include "select/entry.h"

namespace circlet {

// In the order in which they run: source, between, ending, after. Each may be absent.
struct Tail {
  int source = -1;           // the last operator that is none of the others
  std::vector<int> between;  // reshapes, conversions, means, and scales or offsets that are constant
  int ending = -1;           // an activation, such as SOFTMAX
  std::vector<int> after;    // reshapes and conversions; only behind an ending

  // The source is a head, and each of its units stays apart from the others, along the last axis, up to the output.
  bool is_plain_head = false;
};
Tail read_tail(const Model& model, const Entry& entry);
// Only its ending, for which the operators need not have passed their checks.
int find_ending(const Model& model, const Entry& entry);

// The output holds features for a further layer to read, and not scores or values.
bool is_embedder(const Model& model, const Entry& entry);

// The last dense or 1x1 convolution layer ahead of the output. Throws NoHead.
int find_head(const Model& model, const Entry& entry);
bool has_head(const Model& model, const Entry& entry);
// The axis of a head's weights that runs over its units; nothing for any other operator.
std::optional<int> head_units_axis(const Model& model, const Subgraph& subgraph, const Operator& op);

}  // namespace circlet
