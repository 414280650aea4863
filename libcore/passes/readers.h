// Who reads a node, as the passes that match patterns need to know.
#pragma once

#include <span>
#include <vector>

#include "graph/graph.h"

namespace circlet {

// By node, the live nodes that read it, in order. One that reads it twice is listed twice.
using ReaderLists = std::vector<std::vector<NodeId>>;
ReaderLists list_readers(const Graph& graph);

// The node behind any reshapes, if nothing else reads it or them; otherwise no value. `readers` is count_readers().
Value sole_source(Value value, std::span<const int> readers);

}  // namespace circlet
