#include "runtime/gradient_buckets.h"

#include <algorithm>
#include <set>

namespace circlet {
namespace {

// Each message costs a latency for each doubling of the processes, but only those before the last can overlap the pass.
constexpr Index least_bucket_floats = Index{1} << 14, most_bucket_floats = Index{1} << 18, wanted_buckets = 4;

std::set<NodeId> finished_sums(const Program& program) {
  std::set<NodeId> sums;
  for (int position = program.finish_begin; position < program.size(); ++position) {
    Node::for_each_operand(program.at(position), [&](NodeId operand) {
      if (program.graph[operand].sums_samples) sums.insert(operand);
    });
  }
  return sums;
}

// By buffer, the position after the last node of the pass that reads or writes it.
std::vector<int> ends_of_use(const Program& program, const Lifetimes& lifetimes) {
  std::vector<int> ends(lifetimes.buffers.size());
  for (int position = program.pass_begin; position < program.finish_begin; ++position) {
    const auto touch = [&](NodeId id) {
      if (const int buffer = lifetimes.value_buffer[id]; buffer != no_buffer) ends[buffer] = position + 1;
    };
    touch(program.order[position]);
    Node::for_each_operand(program.at(position), touch);
  }
  return ends;
}

}  // namespace

std::vector<GradientBucket> bucket_gradients(const Program& program, const Layout& layout,
                                             const std::function<std::span<float>(NodeId)>& storage) {
  const std::set<NodeId> sums = finished_sums(program);
  const std::vector<int> ends = ends_of_use(program, layout.lifetimes);
  Index total = 0;
  for (const NodeId id : sums) total += program.graph[id].count();
  const Index size = std::clamp(total / wanted_buckets + 1, least_bucket_floats, most_bucket_floats);

  std::vector<GradientBucket> buckets;
  Index room = 0;
  int complete_at = 0;
  for (const NodeId id : sums) {
    for (std::span<float> rest = storage(id); !rest.empty();) {
      if (room == 0) {
        buckets.emplace_back();
        room = size;
      }
      const Index count = std::min<Index>(room, std::ssize(rest));
      complete_at = std::max(complete_at, ends[layout.lifetimes.value_buffer[id]]);
      buckets.back().pieces.push_back(rest.first(count));
      buckets.back().complete_at = complete_at;
      rest = rest.subspan(count);
      room -= count;
    }
  }
  return buckets;
}

}  // namespace circlet
