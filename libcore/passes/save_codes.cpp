#include "passes/save_codes.h"

#include <algorithm>
#include <map>
#include <utility>

#include "graph/primitive.h"

namespace circlet {
namespace {

const prim::Round* rounding_of(const Node& node) {
  const auto* unpack = node.as<prim::UnpackRounded>();
  return unpack != nullptr ? &unpack->of : node.as<prim::Round>();
}

// The Round or the integer layer's result that gave this node's elements, behind nodes that only pick elements; or
// null.
const Node* rounding_behind(const Graph& graph, NodeId id) {
  for (;; id = graph[id].inputs[0]) {
    const Node& node = graph[id];
    if (const auto* round = rounding_of(node)) return round->qparams.codes.fits_byte() ? &node : nullptr;
    const auto* pool = node.as<prim::Pool>();
    const bool picks = node.primitive->traits.is_alias || node.as<prim::View>() != nullptr ||
                       node.as<prim::Cached>() != nullptr || (pool != nullptr && pool->takes_maximum);
    if (!picks) return nullptr;
  }
}

// Where the two passes read an activation's storage.
struct Idle {
  int from = 0;   // the last position of the forward pass that writes or reads it
  int until = 0;  // the first of the backward pass that reads it, or 0
};

std::vector<Idle> find_idle_times(const Program& program) {
  std::vector<Idle> idle(program.graph.size());
  for (int position = program.pass_begin; position < program.finish_begin; ++position) {
    if (program.at(position).primitive->traits.is_alias) continue;
    const bool is_forward = position < program.backward_begin;
    if (is_forward) idle[program.order[position]].from = position;
    Node::for_each_operand(program.at(position), [&](NodeId operand) {
      Idle& time = idle[storage_of(program.graph, operand)];
      if (is_forward) time.from = position;
      if (!is_forward && time.until == 0) time.until = position;
    });
  }
  return idle;
}

// A PackRounded or an UnpackRounded of `input`. Both count as the activation, and read the rounding's ranges.
template <class Coding>
NodeId add_coding(Graph& graph, NodeId activation, NodeId input) {
  const Node& rounding = *rounding_behind(graph, activation);
  Node node{make_primitive(Coding{*rounding_of(rounding)}), rounding.inputs, graph[activation].shape};
  node.inputs[0] = input;
  if (std::is_same_v<Coding, prim::PackRounded>) {
    node.element = Element::Integer;
    node.stored_as = TensorType::UInt8;
  }
  graph.work_on(graph[activation].place, false);
  const NodeId id = graph.add(std::move(node)).id;
  graph[id].place = graph[activation].place;
  return id;
}

}  // namespace

int save_codes(Program& program) {
  Graph& graph = program.graph;
  const std::vector<Idle> idle = find_idle_times(program);
  std::vector<int> layers_before(program.size() + 1);
  for (int position = 0; position < program.size(); ++position) {
    layers_before[position + 1] = layers_before[position] + (program.at(position).primitive->traits.macs > 0 ? 1 : 0);
  }

  // By the position that they go ahead of. That is the last reader's, since it may overwrite the floats.
  std::multimap<int, NodeId> packs;
  std::map<NodeId, NodeId> floats_again;
  const int first_free = program.pass_begin + program.front_nodes + program.cache_nodes;
  for (int position = program.pass_begin; position < program.backward_begin; ++position) {
    const NodeId id = program.order[position];
    const auto [from, until] = idle[id];
    if (until == 0 || layers_before[until] == layers_before[from + 1] || !graph[id].per_sample() ||
        rounding_behind(graph, id) == nullptr) {
      continue;
    }
    const NodeId codes = add_coding<prim::PackRounded>(graph, id, id);
    packs.emplace(std::max({from, position + 1, first_free}), codes);
    floats_again[id] = add_coding<prim::UnpackRounded>(graph, id, codes);
  }

  Sections sections = program.sections();
  sections.forward.clear();
  for (int position = program.pass_begin; position <= program.backward_begin; ++position) {
    for (auto [pack, end] = packs.equal_range(position); pack != end; ++pack) sections.forward.push_back(pack->second);
    if (position < program.backward_begin) sections.forward.push_back(program.order[position]);
  }

  // Each reshape of the activation gets a twin, since kernels take their geometry from their inputs' shapes.
  std::map<NodeId, NodeId> restored;
  const auto restore = [&](NodeId operand, NodeId stored, NodeId floats) {
    if (restored.emplace(stored, floats).second) sections.backward.push_back(floats);
    const auto [twin, is_new] = restored.try_emplace(operand);
    if (!is_new) return twin->second;
    Node reshape = graph[operand];
    reshape.inputs = {floats};
    graph.work_on(reshape.place, false);
    sections.backward.push_back(twin->second = graph.add(std::move(reshape)).id);
    return twin->second;
  };
  for (const NodeId id : std::exchange(sections.backward, {})) {
    if (graph[id].primitive->traits.is_alias && floats_again.contains(storage_of(graph, id))) continue;
    Node::for_each_operand(graph[id], [&](NodeId& operand) {
      const auto found = floats_again.find(storage_of(graph, operand));
      if (found != floats_again.end()) operand = restore(operand, found->first, found->second);
    });
    sections.backward.push_back(id);
  }
  program.reorder(sections);
  return static_cast<int>(floats_again.size());
}

}  // namespace circlet
