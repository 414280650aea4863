#include "passes/reschedule.h"

#include <algorithm>
#include <utility>

#include "graph/primitive.h"

namespace circlet {
namespace {

// A sum that is only added to a variable takes the place of that addition, and so needs no storage.
void sum_into_variables(Graph& graph, std::vector<NodeId>& order) {
  std::vector<int> readers(graph.size());
  for (const NodeId id : order) Node::for_each_operand(graph[id], [&](NodeId operand) { ++readers[operand]; });
  std::vector<bool> is_dropped(graph.size());
  for (const NodeId id : order) {
    const auto* accumulate = graph[id].as<prim::Accumulate>();
    if (accumulate == nullptr || accumulate->squares) continue;
    const NodeId sum = graph[id].inputs[0], variable = graph[id].inputs[1];
    bool can_wait = graph[sum].sums_samples && graph[sum].adds_onto == no_node && readers[sum] == 1;
    Node::for_each_operand(graph[sum], [&](NodeId operand) {
      const Node& stored = graph[storage_of(graph, operand)];
      can_wait = can_wait && !stored.primitive->traits.is_variable && !stored.sums_samples;  // it may change meanwhile
    });
    if (!can_wait) continue;
    graph[id] = graph[sum];
    graph[id].adds_onto = variable;
    is_dropped[sum] = true;
  }
  std::erase_if(order, [&](NodeId id) { return is_dropped[id]; });
}

}  // namespace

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
  sum_into_variables(program.graph, sections.backward);
  program.reorder(sections);
}

}  // namespace circlet
