// A node costs its multiply-adds, plus its bytes at the price of the cache level that they fit in, plus a call.
#include "memory/cost_model.h"

#include <cmath>

#include "graph/primitive.h"
#include "kernels/conv_work.h"

namespace circlet {
namespace {

// Only the constants' ratios decide a plan. Those that say so were measured on a Zen 5 core with AVX-512, and the rest
// were set by hand. As a check, the CPU time of the kernels over one epoch, under `perf`:
//
//                  relative time by micro-batch         chosen
//   resnet18       8: 1.05    16: 1                     16
//   encoder        2: 1.02    4: 1                      2
//   mobilenet_v2   1: 1       2: 1.03      4: 1.24      1

// Measured: kernel_bench gives a peak of about 200 GFLOP/s. Large products reach 85% of it, and their bytes' price
// stands for the rest.
constexpr double seconds_per_mac = 1 / 100e9;
// Guesses: a kernel's dispatch and set-up; and a few cache lines passing between cores.
constexpr double seconds_per_call = 0.15e-6;
constexpr double seconds_per_barrier = 0.3e-6;

// Guesses at what a step can use of a server's L2 cache of 1 to 2 MiB, and of an L3 cache that other programs share.
constexpr double core_cache_bytes = 768 << 10;
constexpr double shared_cache_bytes = 12 << 20;
// Seconds a byte that one core streams from each level. The first two are guesses. The last is measured, by
// kernel_bench on a dense layer of one row and cold weights: 11 to 23 GB/s in the three directions.
constexpr double core_cache_byte = 1 / 150e9;
constexpr double shared_cache_byte = 1 / 45e9;
constexpr double memory_byte = 1 / 15e9;

// A guess. Threads that share a node have smaller tiles and wait for the slower one.
constexpr double sharing_overhead = 1.2;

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
    double fixed = 0, all_results = 0, busiest_node = 0;
    for (int position = program.pass_begin; position < program.finish_begin; ++position) {
      const Node& node = program.at(position);
      if (node.primitive->traits.is_alias) continue;
      const Traffic traffic(program.graph, node);
      fixed += traffic.fixed;
      busiest_node = std::max(busiest_node, traffic.per_sample);
      if (position < program.backward_begin) all_results += bytes_in(node);
    }
    // A backward pass meets each weight again, and reads what the forward pass saved. Without one, a node's memory soon
    // serves another, so samples never come from as far as the weights do.
    const bool saves = program.backward_begin < program.finish_begin;
    const double activations = (saves ? all_results : busiest_node) * strategy.micro_batch;
    const double working_set = 1 + ((saves ? fixed / 2 : fixed) + activations) / sharers;
    fixed_byte_ = byte_seconds(working_set);
    older_sample_byte_ = saves ? fixed_byte_ : byte_seconds(1 + activations / sharers);
  }

  double step_seconds() const {
    const double runs = std::ceil(static_cast<double>(strategy_.runs_per_batch) / strategy_.workers());
    const double passes = std::ceil(runs / strategy_.micro_batch);
    // Workers that take passes as they come end half a pass apart on average, so each waits a quarter of one.
    const bool takes_turns = strategy_.workers() > 1 && program_.backward_begin == program_.finish_begin;
    const double lasts_passes = passes + (takes_turns ? 0.25 : 0);
    double seconds = 0;
    for (int position = program_.step_begin; position < program_.size(); ++position) {
      const Node& node = program_.at(position);
      if (node.primitive->traits.is_alias) continue;
      if (program_.in_pass(position)) {
        seconds += lasts_passes * node_seconds(node, runs / passes, strategy_.share_operators ? strategy_.threads : 1);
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
    const double moving = sample_bytes * (fresh_byte + older_sample_byte_) / 2 + traffic.fixed * fixed_byte_;
    const double computing = multiply_adds(node, samples) * seconds_per_mac + unpacking_seconds(node);
    if (sharers == 1) return seconds_per_call + moving + computing;
    return seconds_per_call + seconds_per_barrier + (moving + computing * sharing_overhead) / sharers;
  }

  // A convolution's depend on its method, and so on its scratch and on how many samples share the filter's transform.
  double multiply_adds(const Node& node, double samples) const {
    const auto* convolution = node.as<prim::Convolution>();
    if (convolution == nullptr || convolution->depthwise)
      return static_cast<double>(node.primitive->traits.macs) * samples;
    const auto whole = static_cast<Index>(std::ceil(samples));
    kernels::Conv conv = convolution->conv;
    conv.scratch_goal = target_.backend.scratch(program_.graph, node, whole, strategy_.scratch_goal);
    const bool gives_input = convolution->gives == prim::Convolution::Gives::InputGradient;
    return conv_work(conv, whole * convolution->batch, gives_input) * samples / static_cast<double>(whole);
  }

  const Program& program_;
  const Strategy& strategy_;
  const PlanTarget& target_;
  double fixed_byte_ = 0, older_sample_byte_ = 0;  // seconds, by how much one core sweeps between two uses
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
