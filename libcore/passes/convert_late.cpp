#include "passes/convert_late.h"

#include <map>
#include <utility>

#include "graph/primitive.h"

namespace circlet {
namespace {

// It takes a few instructions an element, and gives what its operand holds in another form.
bool is_conversion(const Graph& graph, NodeId id) {
  const Node& node = graph[storage_of(graph, id)];
  if (node.as<prim::UnpackRounded>() != nullptr) return true;
  return node.phase == Phase::Step && (node.as<prim::PackWeights>() || node.as<prim::RoundWeights>() ||
                                       node.as<prim::Unpack>() || node.as<prim::View>());
}

// Gives the nodes of one section their own copies of the conversions that are made outside it.
class LateConverter {
 public:
  LateConverter(Graph& graph, const std::vector<NodeId>& section) : graph_(graph) {
    for (const NodeId id : section) within_[id] = id;
    for (const NodeId id : section) append(id);
  }

  std::vector<NodeId> order() && { return std::move(order_); }

 private:
  void append(NodeId id) {
    Node::for_each_operand(graph_[id], [&](NodeId& operand) {
      if (!is_conversion(graph_, operand)) return;
      const auto [copy, is_new] = within_.try_emplace(operand);
      if (is_new) {
        const Place place = graph_[operand].place;
        graph_.work_on(place, graph_[operand].backward);
        copy->second = graph_.add(graph_[operand]).id;
        graph_[copy->second].place = place;
        append(copy->second);
      }
      operand = copy->second;
    });
    order_.push_back(id);
  }

  Graph& graph_;
  std::map<NodeId, NodeId> within_;  // a node, and what stands for it in the section
  std::vector<NodeId> order_;
};

}  // namespace

void convert_late(Program& program) {
  Sections sections = program.sections();
  for (auto* pass : {&sections.forward, &sections.backward}) *pass = LateConverter(program.graph, *pass).order();
  const std::vector<int> readers = count_readers(program.graph);
  for (auto* section : {&sections.step, &sections.forward, &sections.backward}) {
    std::erase_if(*section, [&](NodeId id) { return readers[id] == 0; });
  }
  program.reorder(sections);
}

}  // namespace circlet
