#include "passes/recompute.h"

#include <algorithm>
#include <utility>

#include "graph/primitive.h"

namespace circlet {
namespace {

bool can_run_again(const Node& node) { return !node.primitive->traits.has_effect && !node.backward; }

class Recomputer {
 public:
  Recomputer(Program& program, std::span<const NodeId> dropped)
      : graph_(program.graph), position_(graph_.size()), gone_(graph_.size()), copy_(graph_.size(), no_node) {
    for (int position = program.pass_begin; position < program.backward_begin; ++position) {
      position_[program.order[position]] = position;
      gone_[program.order[position]] = can_run_again(program.at(position));
    }
    for (const NodeId saved : saved_activations(program)) gone_[saved] = false;
    for (const NodeId id : dropped) gone_[id] = true;
    for (int position = program.pass_begin; position < program.backward_begin; ++position) {
      gone_[program.order[position]] = gone_[storage_of(graph_, program.order[position])];
    }
  }

  // Appends to `order` the copies that the node needs, and makes it read them.
  void serve(NodeId id, std::vector<NodeId>& order) {
    for (const NodeId missing : missing_for(id)) {
      const Place place = graph_[missing].place;
      const NodeId copy = copy_[missing] = graph_.add(graph_[missing]).id;
      graph_[copy].place = place;
      graph_[copy].backward = false;
      read_copies(copy);
      order.push_back(copy);
    }
    read_copies(id);
  }

 private:
  // In the forward pass's order.
  std::vector<NodeId> missing_for(NodeId id) {
    std::vector<NodeId> missing;
    const auto visit = [&](NodeId operand) {
      if (!gone_[operand] || copy_[operand] != no_node) return;
      copy_[operand] = operand;  // until its copy exists
      missing.push_back(operand);
    };
    Node::for_each_operand(graph_[id], visit);
    // The list grows as it is walked.
    for (std::size_t next = 0; next < missing.size(); ++next) Node::for_each_operand(graph_[missing[next]], visit);
    std::ranges::sort(missing, {}, [&](NodeId node) { return position_[node]; });
    return missing;
  }

  void read_copies(NodeId id) {
    Node::for_each_operand(graph_[id], [&](NodeId& operand) {
      if (gone_[operand]) operand = copy_[operand];
    });
  }

  Graph& graph_;
  std::vector<int> position_;
  std::vector<bool> gone_;  // by the end of the forward pass
  std::vector<NodeId> copy_;
};

}  // namespace

std::vector<NodeId> saved_activations(const Program& program) {
  std::vector<bool> read_later(program.graph.size());
  for (int position = program.backward_begin; position < program.size(); ++position) {
    Node::for_each_operand(program.at(position),
                           [&](NodeId operand) { read_later[storage_of(program.graph, operand)] = true; });
  }
  std::vector<NodeId> saved;
  for (int position = program.pass_begin; position < program.backward_begin; ++position) {
    const NodeId id = program.order[position];
    if (read_later[id] && can_run_again(program.graph[id])) saved.push_back(id);
  }
  return saved;
}

void recompute(Program& program, std::span<const NodeId> dropped) {
  Recomputer recomputer(program, dropped);
  Sections sections = program.sections();
  for (const NodeId id : std::exchange(sections.backward, {})) {
    recomputer.serve(id, sections.backward);
    sections.backward.push_back(id);
  }
  program.reorder(sections);
}

}  // namespace circlet
