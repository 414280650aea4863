#include "passes/interleave_chunks.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "graph/primitive.h"

namespace circlet {
namespace {

// A node's owner is the LabelLoss of its chunk, or one of these.
constexpr NodeId owner_unknown = -1, owner_shared = -2;

NodeId joint_owner(NodeId a, NodeId b) {
  if (a == owner_unknown || b == owner_unknown) return a == owner_unknown ? b : a;
  return a == b ? a : owner_shared;
}

}  // namespace

void interleave_chunks(const Graph& graph, Sections& sections) {
  const auto is_loss = [&](NodeId id) { return graph[id].as<prim::LabelLoss>() != nullptr; };
  if (std::ranges::count_if(sections.forward, is_loss) < 2) return;

  std::vector<NodeId> owners(graph.size(), owner_unknown);
  for (auto id = sections.forward.rbegin(); id != sections.forward.rend(); ++id) {
    NodeId& owner = owners[*id];
    if (owner == owner_unknown) owner = is_loss(*id) ? *id : owner_shared;
    Node::for_each_operand(graph[*id], [&](NodeId operand) { owners[operand] = joint_owner(owners[operand], owner); });
  }
  for (const NodeId id : std::exchange(sections.backward, {})) {
    const Node& node = graph[id];
    NodeId owner = owner_unknown;
    Node::for_each_operand(node, [&](NodeId operand) {
      const bool is_ready = graph[operand].phase != Phase::Pass || (!graph[operand].backward && owners[operand] < 0);
      if (!is_ready && operand != node.adds_onto) owner = joint_owner(owner, owners[operand]);
    });
    const bool is_early = owner >= 0 && (node.adds_onto == no_node || owners[node.adds_onto] >= owner);
    owners[id] = is_early ? owner : owner_shared;
    (is_early ? sections.forward : sections.backward).push_back(id);
  }
  // The last chunk goes first, since the backward pass has chained the sums over the samples in that order.
  std::ranges::stable_sort(sections.forward, std::greater(),
                           [&](NodeId id) { return owners[id] < 0 ? graph.size() : owners[id]; });
}

}  // namespace circlet
