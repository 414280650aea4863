#include "graph/graph.h"

#include <algorithm>

#include "base/limits.h"
#include "graph/primitive.h"

namespace circlet {

Value Graph::add(Node node) {
  if (node.count() > limits::tensor_elements) {
    fail(Code::LimitExceeded, "a tensor of shape {} has more than {} elements", to_string(node.shape),
         limits::tensor_elements);
  }
  if (size() >= limits::graph_nodes) {
    fail(Code::LimitExceeded, "the unrolled graph has more than {} nodes", limits::graph_nodes);
  }
  for (const NodeId input : node.inputs) node.phase = std::max(node.phase, nodes_[input].phase);
  node.place = place_;
  node.backward = backward_;
  nodes_.push_back(std::move(node));
  return value(size() - 1);
}

Value Graph::add_shared(std::vector<Index> key, Node node) {
  const auto in_pass = [&](NodeId input) { return nodes_[input].phase >= Phase::Pass; };
  if (std::ranges::any_of(node.inputs, in_pass)) return add(std::move(node));
  if (const auto found = shared_.find(key); found != shared_.end()) return value(found->second);
  const Value added = add(std::move(node));
  shared_.emplace(std::move(key), added.id);
  return added;
}

void Graph::work_on(Place place, bool backward) {
  place_ = {place.subgraph, place.op, -1};
  backward_ = backward;
}

std::vector<int> count_readers(const Graph& graph, std::span<const NodeId> roots) {
  std::vector<int> readers(graph.size());
  std::vector<NodeId> unvisited;
  const auto read = [&](NodeId id) {
    if (readers[id]++ == 0) unvisited.push_back(id);
  };
  for (const NodeId root : roots) read(root);
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (graph[id].primitive->traits.has_effect) read(id);
  }
  while (!unvisited.empty()) {
    const NodeId id = unvisited.back();
    unvisited.pop_back();
    Node::for_each_operand(graph[id], read);
  }
  return readers;
}

}  // namespace circlet
