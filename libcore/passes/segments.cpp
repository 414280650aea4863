#include "passes/segments.h"

#include <algorithm>
#include <numeric>

#include "graph/primitive.h"
#include "passes/recompute.h"

namespace circlet {
namespace {

// What crosses a cut without being saved has to be computed again from further back.
constexpr Index unsaved_crossing_price = 4;

// By node that has storage: the last position of the forward pass that needs it.
std::vector<int> last_forward_reads(const Program& program) {
  std::vector<int> last(program.graph.size());
  for (int position = program.pass_begin; position < program.backward_begin; ++position) {
    last[program.order[position]] = position;
    Node::for_each_operand(program.at(position),
                           [&](NodeId operand) { last[storage_of(program.graph, operand)] = position; });
  }
  return last;
}

}  // namespace

std::vector<std::vector<NodeId>> activations_by_segment(const Program& program, Index segments) {
  const std::vector<int> last = last_forward_reads(program);
  std::vector<bool> is_saved(program.graph.size());
  for (const NodeId id : saved_activations(program)) is_saved[id] = true;

  // By position: the bytes that are saved ahead of it, and the price of a cut just before it.
  std::vector<Index> saved(program.backward_begin + 1), price(saved.size());
  for (int position = program.pass_begin; position < program.backward_begin; ++position) {
    const NodeId id = program.order[position];
    const Index bytes = program.graph[id].bytes(), crossing = is_saved[id] ? bytes : bytes * unsaved_crossing_price;
    saved[position + 1] = saved[position] + (is_saved[id] ? bytes : 0);
    price[position + 1] += crossing;
    price[last[id] + 1] -= crossing;
  }
  std::partial_sum(price.begin(), price.end(), price.begin());

  const Index share = saved.back() / segments;
  const auto position_at = [&](Index bytes) { return std::ranges::upper_bound(saved, bytes) - saved.begin(); };
  std::vector<std::vector<NodeId>> result;
  for (Index begin = program.pass_begin, end = 0; begin < program.backward_begin; begin = end) {
    // The cheapest cut between half a share and one and a half; of equal ones, the latest.
    end = std::min<Index>(position_at(saved[begin] + share / 2), program.backward_begin);
    const Index limit = position_at(saved[begin] + share + share / 2);
    for (Index cut = end + 1; cut < limit; ++cut) end = price[cut] <= price[end] ? cut : end;
    std::vector<NodeId>& inside = result.emplace_back();
    for (Index position = begin; position < end; ++position) {
      const NodeId id = program.order[position];
      if (is_saved[id] && last[id] < end) inside.push_back(id);
    }
  }
  return result;
}

}  // namespace circlet
