#include "memory/frozen_front.h"

#include <map>

#include "graph/primitive.h"
#include "memory/cost_model.h"
#include "primitives/sample_cache.h"

namespace circlet {
namespace {

// The front must be this share of a sample's time, beyond what reading its outputs back from memory takes. Both
// are guesses; the rate is below that of the cost model's memory, since shuffled samples lie far apart.
constexpr double least_saving = 0.1;
constexpr double seconds_per_cached_byte = 1 / 10e9;

// By node. Staged data that nothing else in the front reads is no part of it.
std::vector<bool> find_front(const Program& program) {
  const Graph& graph = program.graph;
  std::vector<bool> frozen(graph.size());
  std::vector<bool> in_front(graph.size());
  for (int position = program.pass_begin; position < program.backward_begin; ++position) {
    const NodeId id = program.order[position];
    bool is_frozen = !graph[id].primitive->traits.has_effect;
    Node::for_each_operand(graph[id], [&](NodeId operand) {
      is_frozen = is_frozen && (frozen[operand] || graph[operand].phase == Phase::Once);
    });
    frozen[id] = is_frozen;
    if (!is_frozen || graph[id].inputs.empty()) continue;
    in_front[id] = true;
    Node::for_each_operand(graph[id], [&](NodeId operand) { in_front[operand] = frozen[operand]; });
  }
  return in_front;
}

}  // namespace

std::optional<Program> with_frozen_cache(const Program& program, Index samples) {
  const std::vector<bool> in_front = find_front(program);
  std::map<NodeId, NodeId> cached;  // what the rest reads of the front, and what it reads in its place
  double front_seconds = 0;
  double all_seconds = 0;
  double bytes = 0;
  bool has_layer = false;  // rather than only the staging and joining of inputs
  for (int position = program.pass_begin; position < program.finish_begin; ++position) {
    const Node& node = program.at(position);
    const double seconds = node.primitive->traits.is_alias ? 0 : estimate_node_seconds(node);
    all_seconds += seconds;
    if (in_front[program.order[position]]) {
      front_seconds += seconds;
      has_layer = has_layer || node.primitive->traits.macs > 0;
      continue;
    }
    Node::for_each_operand(node, [&](NodeId operand) {
      const Node& read = program.graph[operand];
      if (!in_front[operand] || read.count() == 0 || !cached.emplace(operand, no_node).second) return;
      bytes += static_cast<double>(read.bytes());
    });
  }
  const bool pays = front_seconds - bytes * seconds_per_cached_byte > least_saving * all_seconds;
  if (!has_layer || !pays || bytes * static_cast<double>(samples) > frozen_cache_cap) return std::nullopt;

  Program result = program;
  Graph& graph = result.graph;
  Sections sections = program.sections();
  std::vector<NodeId> rest = sections.forward;
  std::erase_if(rest, [&](NodeId id) { return in_front[id]; });
  std::erase_if(sections.forward, [&](NodeId id) { return !in_front[id]; });
  result.front_nodes = static_cast<int>(sections.forward.size());
  result.cache_nodes = static_cast<int>(cached.size());
  for (auto& [id, replacement] : cached) {
    const Place place = graph[storage_of(graph, id)].place;
    graph.work_on(place, false);
    const Value cache = sample_cache(graph.value(id), samples);
    replacement = through_cache(graph.value(id), cache).id;
    graph[replacement].place = place;
    sections.once.push_back(cache.id);
    sections.forward.push_back(replacement);
  }
  for (const auto* readers : {&rest, &sections.backward}) {
    for (const NodeId id : *readers) {
      Node::for_each_operand(graph[id], [&](NodeId& operand) {
        if (const auto found = cached.find(operand); found != cached.end()) operand = found->second;
      });
    }
  }
  sections.forward.insert(sections.forward.end(), rest.begin(), rest.end());
  result.reorder(sections);
  return result;
}

}  // namespace circlet
