// A node costs its multiply-adds, plus its bytes at the price of the cache level that they fit in, plus a call.
#include "memory/cost_model.h"

#include <cmath>

#include "graph/primitive.h"

namespace circlet {
namespace {

// The constants were set by hand, not fitted to timings, and only their ratios decide a plan. They describe a core of
// the Xeon (Ice Lake) in docs/performance.md, loosely.

// A round figure, and on the fast side: that core's measured peak is 151 GFLOP/s, or 75 billion multiply-adds.
constexpr double seconds_per_mac = 1 / 100e9;
// Guesses: a kernel's dispatch and set-up; and a few cache lines passing between cores.
constexpr double seconds_per_call = 0.15e-6;
constexpr double seconds_per_barrier = 0.3e-6;

// Guesses at what a step can use of a server's L2 cache of 1 to 2 MiB, and of an L3 cache that other programs share.
constexpr double core_cache_bytes = 768 << 10;
constexpr double shared_cache_bytes = 12 << 20;
// Seconds a byte. Guesses at what one core streams from each level, each about a third of the one before.
constexpr double core_cache_byte = 1 / 150e9;
constexpr double shared_cache_byte = 1 / 45e9;
constexpr double memory_byte = 1 / 15e9;

// A guess. Threads that share a node have smaller tiles and wait for the slower one.
constexpr double sharing_overhead = 1.2;
// A guess. A convolution with less scratch than it wants does without Winograd's transform, whose saving of
// multiplications its own additions partly use up.
constexpr double small_scratch_overhead = 1.4;

// Decoding and transposing packed weights takes as long as this many rows of their product, as measured for int8 on a
// Xeon with AVX-512. The other way round it takes the place of transposing floats.
constexpr double rows_per_unpacking = 6;

double unpacking_seconds(const Node& node) {
  const auto* product = node.as<prim::MatMul>();
  if (product == nullptr || !product->packed || prim::MatMul::is_unit(product->n, prim::MatMul::Right)) return 0;
  return rows_per_unpacking * static_cast<double>(product->packed->elements()) * seconds_per_mac;
}

// The price of a byte, among `working_set` bytes that are swept again and again.
double byte_seconds(double working_set) {
  const auto misses = [&](double cache) { return 1 - std::min(1.0, cache / working_set); };
  return core_cache_byte + (shared_cache_byte - core_cache_byte) * misses(core_cache_bytes) +
         (memory_byte - shared_cache_byte) * misses(shared_cache_bytes);
}

double bytes_in(const Node& node) {
  return static_cast<double>(node.count()) * static_cast<double>(node.element_bytes());
}

// What a node moves: for each sample, and whatever the samples.
struct Traffic {
  double per_sample = 0;
  double fixed = 0;

  Traffic(const Graph& graph, const Node& node) {
    const auto add = [&](const Node& value) { (value.per_sample() ? per_sample : fixed) += bytes_in(value); };
    add(node);
    if (node.sums_samples) add(node);
    for (const NodeId input : node.inputs) {
      // A gather reads no more of its table than it writes.
      if (graph[input].per_sample() || node.primitive->traits.macs > 0 || node.phase != Phase::Pass) add(graph[input]);
    }
  }
};

class CostModel {
 public:
  CostModel(const Program& program, const Strategy& strategy, const PlanTarget& target)
      : program_(program), strategy_(strategy), target_(target) {
    const double sharers = strategy.share_operators ? strategy.threads : 1;
    for (int position = program.pass_begin; position < program.finish_begin; ++position) {
      const Node& node = program.at(position);
      if (node.primitive->traits.is_alias) continue;
      working_set_ += Traffic(program.graph, node).fixed / 2 / sharers;
      if (position < program.backward_begin) working_set_ += bytes_in(node) * strategy.micro_batch / sharers;
    }
  }

  double step_seconds() const {
    const double runs = std::ceil(static_cast<double>(strategy_.runs_per_batch) / strategy_.workers());
    const double passes = std::ceil(runs / strategy_.micro_batch);
    double seconds = 0;
    for (int position = program_.step_begin; position < program_.size(); ++position) {
      const Node& node = program_.at(position);
      if (node.primitive->traits.is_alias) continue;
      if (program_.in_pass(position)) {
        seconds += passes * node_seconds(node, runs / passes, strategy_.share_operators ? strategy_.threads : 1);
      } else {
        seconds += node_seconds(node, 1, strategy_.threads);
      }
    }
    return seconds;
  }

 private:
  double node_seconds(const Node& node, double samples, int sharers) const {
    Traffic traffic(program_.graph, node);
    if (node.phase == Phase::Finish && !node.inputs.empty()) {
      // The other workers' gradients come from their caches.
      traffic.fixed += 2 * (strategy_.workers() - 1) * bytes_in(program_.graph[node.inputs[0]]);
    }
    const double sample_bytes = traffic.per_sample * samples;
    // About half of what a node touches is fresh from the node before.
    const double fresh_byte = std::max(byte_seconds(sample_bytes / sharers), sharers > 1 ? shared_cache_byte : 0);
    const double moving =
        sample_bytes * (fresh_byte + byte_seconds(working_set_)) / 2 + traffic.fixed * byte_seconds(working_set_);
    const double computing = static_cast<double>(node.primitive->traits.macs) * samples * seconds_per_mac *
                                 (lacks_scratch(node) ? small_scratch_overhead : 1) +
                             unpacking_seconds(node);
    if (sharers == 1) return seconds_per_call + moving + computing;
    return seconds_per_call + seconds_per_barrier + (moving + computing * sharing_overhead) / sharers;
  }

  bool lacks_scratch(const Node& node) const {
    const Index roomy = target_.scratch_goals.front();
    if (node.primitive->traits.macs == 0 || strategy_.scratch_goal == roomy) return false;
    const auto given = [&](Index goal) {
      return target_.backend.scratch(program_.graph, node, strategy_.micro_batch, goal);
    };
    return 2 * given(strategy_.scratch_goal) < given(roomy);
  }

  const Program& program_;
  const Strategy& strategy_;
  const PlanTarget& target_;
  double working_set_ = 1;  // bytes that one core sweeps in a pass
};

}  // namespace

double estimate_step_seconds(const Program& program, const Strategy& strategy, const PlanTarget& target) {
  return CostModel(program, strategy, target).step_seconds();
}

double estimate_node_seconds(const Node& node) {
  return seconds_per_call + 2 * bytes_in(node) * core_cache_byte +
         static_cast<double>(node.primitive->traits.macs) * seconds_per_mac;
}

}  // namespace circlet
