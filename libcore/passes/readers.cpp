#include "passes/readers.h"

#include "graph/primitive.h"

namespace circlet {

ReaderLists list_readers(const Graph& graph) {
  const std::vector<int> counts = count_readers(graph);
  ReaderLists readers(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (counts[id] > 0) Node::for_each_operand(graph[id], [&](NodeId operand) { readers[operand].push_back(id); });
  }
  return readers;
}

Value sole_source(Value value, std::span<const int> readers) {
  while (readers[value.id] == 1 && value.node().primitive->traits.is_alias) value = value.input(0);
  return readers[value.id] == 1 ? value : Value{};
}

}  // namespace circlet
