#include "memory/planner.h"

#include <algorithm>

#include "graph/primitive.h"
#include "memory/allocator/alignment.h"

namespace circlet {
namespace {

std::string step_name(const Model& model, const Node& node) {
  const std::string_view work = node.primitive->traits.name;
  if (node.place.op < 0) return std::string(work);
  return fmt::format("{}{}: {}", operator_label(model, node.place.subgraph, node.place.op),
                     node.backward ? " backward" : "", work);
}

std::string buffer_name(const Model& model, const Graph& graph, const Lifetime& buffer) {
  if (buffer.node == no_node) return "header of the state";
  const Node& node = graph[buffer.node];
  if (buffer.is_scratch) return step_name(model, node) + " scratch";
  if (node.place.tensor < 0) return step_name(model, node);
  const std::string& name = model.subgraphs[node.place.subgraph].tensors[node.place.tensor].name;
  const std::string tensor = name.empty() ? fmt::format("tensor {}", node.place.tensor) : name;
  if (buffer.kind == TensorClass::Optimizer) return "moment of " + tensor;
  return node.backward ? "gradient of " + tensor : tensor;
}

std::vector<Interval> intervals_in(const Layout& layout, int arena) {
  std::vector<Interval> intervals;
  for (const Lifetime& buffer : layout.lifetimes.buffers) {
    if (layout.arena_of(buffer) == arena) intervals.push_back(buffer.interval);
  }
  return intervals;
}

// The state goes first, end to end. It lives throughout, so that leaves no gap that the rest could have used.
Allocation place_arena(const Layout& layout, int arena, Index alignment) {
  std::vector<Lifetime> members;
  std::ranges::copy_if(layout.lifetimes.buffers, std::back_inserter(members),
                       [&](const Lifetime& buffer) { return layout.arena_of(buffer) == arena; });
  std::vector<std::size_t> state, others;
  std::vector<Interval> intervals;
  for (std::size_t member = 0; member < members.size(); ++member) {
    (members[member].is_state ? state : others).push_back(member);
    if (!members[member].is_state) intervals.push_back(members[member].interval);
  }
  // Buffers are in the program's order, in which variables come ahead of sums.
  if (!state.empty() && members[state.back()].node == no_node) std::ranges::rotate(state, state.end() - 1);

  Allocation whole{std::vector<Index>(members.size())};
  for (const std::size_t member : state) {
    whole.offsets[member] = whole.bytes;
    whole.bytes += aligned_size(members[member].interval.bytes, alignment);
  }
  const Allocation rest = improve(intervals, allocate(intervals, alignment), alignment);
  for (std::size_t i = 0; i < others.size(); ++i) whole.offsets[others[i]] = whole.bytes + rest.offsets[i];
  whole.lower_bound = whole.bytes + rest.lower_bound;
  whole.bytes += rest.bytes;
  return whole;
}

}  // namespace

Index least_bytes(const Program& program, const Strategy& strategy, const PlanTarget& target) {
  const Layout layout{strategy, find_lifetimes(program, strategy, target)};
  return peak_bytes(intervals_in(layout, 0), target.alignment) +
         strategy.workers() * peak_bytes(intervals_in(layout, 1), target.alignment);
}

Layout lay_out(const Program& program, const Strategy& strategy, const PlanTarget& target) {
  Layout layout{strategy, find_lifetimes(program, strategy, target)};
  const std::vector<Lifetime>& buffers = layout.lifetimes.buffers;
  layout.offsets.resize(buffers.size());
  for (int arena = 0; arena < std::ssize(layout.arenas); ++arena) {
    const std::vector<Interval> intervals = intervals_in(layout, arena);
    Allocation& allocation = layout.arenas[arena] = place_arena(layout, arena, target.alignment);
    if (const auto fault = find_allocation_fault(intervals, allocation, target.alignment)) {
      fail(Code::Internal, "the memory plan is unsound: {}", *fault);
    }
    for (std::size_t index = 0, member = 0; index < buffers.size(); ++index) {
      if (layout.arena_of(buffers[index]) == arena) layout.offsets[index] = allocation.offsets[member++];
    }
    allocation.offsets = {};
  }
  return layout;
}

Plan describe_plan(const Model& model, const Program& program, const Layout& layout) {
  const Strategy& strategy = layout.strategy;
  Plan plan{strategy.threads, strategy.micro_batch, strategy.share_operators};
  plan.mapped_bytes = layout.lifetimes.mapped_bytes;
  plan.arenas.push_back({"shared", 1, layout.arenas[0].bytes, layout.arenas[0].lower_bound});
  if (strategy.workers() > 1) {
    plan.arenas.push_back({"worker", strategy.workers(), layout.arenas[1].bytes, layout.arenas[1].lower_bound});
  }
  for (std::size_t index = 0; index < layout.offsets.size(); ++index) {
    const Lifetime& buffer = layout.lifetimes.buffers[index];
    plan.arenas[layout.arena_of(buffer)].buffers.push_back({buffer_name(model, program.graph, buffer), buffer.kind,
                                                            buffer.interval.bytes, layout.offsets[index],
                                                            buffer.interval.first, buffer.interval.last});
  }
  for (const NodeId id : program.order) plan.steps.push_back(step_name(model, program.graph[id]));
  return plan;
}

}  // namespace circlet
