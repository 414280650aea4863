#include "passes/reschedule.h"

#include <algorithm>
#include <utility>

#include "graph/primitive.h"

namespace circlet {

void repack_late(Program& program) {
  const Graph& graph = program.graph;
  Sections sections = program.sections();
  std::vector<bool> moves(graph.size());
  for (int position = 0; position < program.pass_begin; ++position) {
    const Node& node = program.at(position);
    moves[program.order[position]] = node.backward && node.as<prim::View>() != nullptr;
  }
  for (const auto* outside : {&sections.once, &sections.step, &sections.forward, &sections.finish}) {
    for (const NodeId id : *outside) Node::for_each_operand(graph[id], [&](NodeId operand) { moves[operand] = false; });
  }

  for (auto* early : {&sections.once, &sections.step}) std::erase_if(*early, [&](NodeId id) { return moves[id]; });
  for (const NodeId id : std::exchange(sections.backward, {})) {
    Node::for_each_operand(graph[id], [&](NodeId operand) {
      if (moves[operand]) sections.backward.push_back(operand);
      moves[operand] = false;
    });
    sections.backward.push_back(id);
  }
  program.reorder(sections);
}

void update_early(Program& program) {
  const Graph& graph = program.graph;
  Sections sections = program.sections();
  if (std::ranges::any_of(sections.finish, [&](NodeId id) { return graph[id].primitive->traits.synchronizes; })) return;

  // The place in the backward pass after which each node has been written, and after which nothing reads it.
  std::vector<int> written(graph.size());
  std::vector<int> last_read(graph.size());
  std::vector<std::pair<int, NodeId>> placed;
  const auto place = [&](int slot, NodeId id) {
    placed.emplace_back(written[id] = slot, id);
    Node::for_each_operand(graph[id], [&](NodeId operand) {
      int& last = last_read[storage_of(graph, operand)];
      last = std::max(last, slot);
    });
  };
  for (const NodeId id : sections.backward) place(static_cast<int>(placed.size()), id);
  for (const NodeId id : sections.finish) {
    int slot = 0;
    Node::for_each_operand(graph[id], [&](NodeId operand) {
      const bool changes_it = graph[id].primitive->traits.has_effect && graph[operand].primitive->traits.is_variable;
      slot = std::max(slot, changes_it ? last_read[operand] : written[operand]);
    });
    place(slot, id);
  }

  std::ranges::stable_sort(placed, {}, &std::pair<int, NodeId>::first);
  sections.backward.clear();
  sections.finish.clear();
  for (const auto& [slot, id] : placed) sections.backward.push_back(id);
  program.reorder(sections);
}

}  // namespace circlet
