#include "runtime/barriers.h"

#include "graph/primitive.h"

#include <algorithm>

namespace circlet {
namespace {

// A barrier now and then is cheaper than comparing every pair in a long run of independent nodes.
constexpr std::size_t most_remembered = 1024;

struct Access {
  int arena = 0;
  Index begin = 0;
  Index end = 0;
  bool writes = false;

  bool conflicts_with(const Access& other) const {
    return (writes || other.writes) && arena == other.arena && begin < other.end && other.begin < end;
  }
};

std::vector<Access> accesses_of(const Graph& graph, NodeId id, const Layout& layout) {
  std::vector<Access> accesses;
  const auto touch = [&](int index, bool writes) {
    if (index == no_buffer) return;
    const Lifetime& buffer = layout.lifetimes.buffers[index];
    const Index offset = layout.offsets[index];
    accesses.push_back({layout.arena_of(buffer), offset, offset + buffer.interval.bytes, writes});
  };
  const Node& node = graph[id];
  if (node.primitive->traits.is_alias) return accesses;
  touch(layout.lifetimes.value_buffer[id], true);
  touch(layout.lifetimes.scratch_buffer[id], true);
  Node::for_each_operand(node, [&](NodeId operand) {
    const bool updates = node.primitive->traits.has_effect && graph[operand].primitive->traits.is_variable;
    touch(layout.lifetimes.value_buffer[operand], updates);
  });
  return accesses;
}

}  // namespace

std::vector<bool> place_barriers(const Program& program, const Layout& layout) {
  std::vector<bool> barriers(program.size());
  std::vector<Access> recent;
  for (int position = 0; position < program.size(); ++position) {
    // The executor has the threads meet between phases.
    if (position == program.step_begin || position == program.pass_begin || position == program.finish_begin) {
      recent.clear();
    }
    const std::vector<Access> accesses = accesses_of(program.graph, program.order[position], layout);
    const auto conflicts = [&](const Access& access) {
      return std::ranges::any_of(recent, [&](const Access& earlier) { return access.conflicts_with(earlier); });
    };
    barriers[position] = program.at(position).primitive->traits.synchronizes ||
                         (!accesses.empty() && recent.size() > most_remembered) ||
                         std::ranges::any_of(accesses, conflicts);
    if (barriers[position]) recent.clear();
    recent.insert(recent.end(), accesses.begin(), accesses.end());
  }
  return barriers;
}

}  // namespace circlet
