#include "passes/program.h"

#include "graph/primitive.h"
#include "passes/fold_padding.h"
#include "passes/fuse_chains.h"
#include "passes/fuse_epilogues.h"
#include "passes/fuse_formulas.h"
#include "passes/read_packed.h"

namespace circlet {

Sections Program::sections() const {
  const auto between = [&](int begin, int end) { return std::vector(order.begin() + begin, order.begin() + end); };
  return {between(0, step_begin), between(step_begin, pass_begin), between(pass_begin, backward_begin),
          between(backward_begin, finish_begin), between(finish_begin, size())};
}

void Program::reorder(const Sections& sections) {
  const auto append = [&](const std::vector<NodeId>& nodes) {
    order.insert(order.end(), nodes.begin(), nodes.end());
    return size();
  };
  order.clear();
  step_begin = append(sections.once);
  pass_begin = append(sections.step);
  backward_begin = append(sections.forward);
  finish_begin = append(sections.backward);
  append(sections.finish);
}

Program make_program(Graph graph) {
  fold_padding(graph);
  fuse_epilogues(graph);
  read_packed(graph);
  const std::vector<int> readers = count_readers(graph);
  Sections sections;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    if (readers[id] == 0) continue;
    switch (node.primitive->traits.is_variable ? Phase::Once : node.phase) {
      case Phase::Once: sections.once.push_back(id); break;
      case Phase::Step: sections.step.push_back(id); break;
      case Phase::Pass: (node.backward ? sections.backward : sections.forward).push_back(id); break;
      case Phase::Finish: sections.finish.push_back(id); break;
    }
  }
  Program program{std::move(graph)};
  program.reorder(sections);
  return program;
}

Program make_program(Graph graph, const PlanTarget& target) {
  fuse_formulas(graph, target);
  Program program = make_program(std::move(graph));
  if (target.fuses_nodes) fuse_chains(program);
  return program;
}

NodeId storage_of(const Graph& graph, NodeId id) {
  while (graph[id].primitive->traits.is_alias) id = graph[id].inputs[0];
  return id;
}

}  // namespace circlet
