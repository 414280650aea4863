#include "memory/strategy.h"

#include <algorithm>

#include "graph/primitive.h"

namespace circlet {
namespace {

// Each micro-batch streams all the weights and their gradients, so it should hold activations in proportion. Below
// this many bytes they stay in a core's cache anyway, and a larger micro-batch only saves calls.
constexpr double activations_per_weight = 2;
constexpr double cached_bytes = 256 << 10;

struct Footprint {
  double weights = 0;      // bytes that the forward pass reads whatever the samples
  double activations = 1;  // bytes that it writes for one run
};

Footprint footprint_of(const Program& program) {
  Footprint footprint;
  std::vector<bool> counted(program.graph.size());
  const auto bytes = [](const Node& node) { return static_cast<double>(node.count() * bytes_of(node.element)); };
  for (int position = program.pass_begin; position < program.backward_begin; ++position) {
    const Node& node = program.at(position);
    if (!node.primitive->traits.is_alias) footprint.activations += bytes(node);
    if (node.primitive->traits.macs == 0) continue;
    for (const NodeId input : node.inputs) {
      if (program.graph[input].phase < Phase::Pass && !counted[input]) footprint.weights += bytes(program.graph[input]);
      counted[input] = true;
    }
  }
  return footprint;
}

Index divide_up(Index a, Index b) { return (a + b - 1) / b; }

}  // namespace

Strategy choose_strategy(const Program& program, Index runs_per_batch, int threads, std::optional<int> micro_batch) {
  Strategy strategy{runs_per_batch, threads};
  const Footprint footprint = footprint_of(program);
  // Where weights outweigh the whole batch's activations, a copy of the gradients a worker costs more than barriers.
  const bool weights_dominate = footprint.weights > 2 * footprint.activations * static_cast<double>(runs_per_batch);
  strategy.share_operators = threads > 1 && (runs_per_batch < threads || weights_dominate);

  const Index share = divide_up(runs_per_batch, strategy.workers());
  if (micro_batch) {
    strategy.micro_batch = static_cast<int>(std::min<Index>(*micro_batch, share));
    return strategy;
  }
  const double wanted = std::max(activations_per_weight * footprint.weights, cached_bytes) / footprint.activations;
  const Index passes = divide_up(share, static_cast<Index>(std::clamp(wanted + 0.5, 1.0, static_cast<double>(share))));
  strategy.micro_batch = static_cast<int>(divide_up(share, passes));
  return strategy;
}

}  // namespace circlet
