#include "passes/program.h"

#include "graph/primitive.h"
#include "passes/code_trained_weights.h"
#include "passes/coded_gradients.h"
#include "passes/convert_late.h"
#include "passes/fold_padding.h"
#include "passes/fuse_chains.h"
#include "passes/fuse_epilogues.h"
#include "passes/fuse_formulas.h"
#include "passes/interleave_chunks.h"
#include "passes/mask_gates.h"
#include "passes/narrow_weights.h"
#include "passes/read_packed.h"
#include "passes/use_integers.h"

namespace circlet {
namespace {

// After its operands, of which only those that a pass has added can still be missing.
void place_in_section(const Graph& graph, NodeId id, std::vector<bool>& is_placed, Sections& sections) {
  if (is_placed[id]) return;
  is_placed[id] = true;
  const Node& node = graph[id];
  Node::for_each_operand(node, [&](NodeId operand) { place_in_section(graph, operand, is_placed, sections); });
  switch (node.primitive->traits.is_variable ? Phase::Once : node.phase) {
    case Phase::Once: sections.once.push_back(id); break;
    case Phase::Step: sections.step.push_back(id); break;
    case Phase::Pass: (node.backward ? sections.backward : sections.forward).push_back(id); break;
    case Phase::Finish: sections.finish.push_back(id); break;
  }
}

bool has_backward_pass(const Graph& graph) {
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (graph[id].backward) return true;
  }
  return false;
}

Program in_running_order(Graph graph) {
  const std::vector<int> readers = count_readers(graph);
  Sections sections;
  std::vector<bool> is_placed(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (readers[id] > 0) place_in_section(graph, id, is_placed, sections);
  }
  interleave_chunks(graph, sections);
  Program program{std::move(graph)};
  program.reorder(sections);
  return program;
}

}  // namespace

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

Program make_program(Graph graph, const PlanTarget& target) {
  // Whoever adds a backward pass has done this ahead of it. Afterwards that pass reads the values within a formula.
  if (!has_backward_pass(graph)) fuse_formulas(graph, target);
  fold_padding(graph);
  if (target.trains_on_codes) code_trained_weights(graph);
  use_integers(graph, target.trains_on_codes);
  if (target.trains_on_codes) {
    read_codes_backward(graph);
    keep_weights_narrow(graph);
  }
  fuse_epilogues(graph);
  read_packed(graph, target.trains_on_codes);

  Program program = in_running_order(std::move(graph));
  if (target.fuses_nodes) fuse_chains(program);
  if (target.trains_on_codes) {
    convert_late(program);
    mask_gates(program);
  }
  return program;
}

NodeId storage_of(const Graph& graph, NodeId id) {
  while (graph[id].primitive->traits.is_alias) id = graph[id].inputs[0];
  return id;
}

}  // namespace circlet
