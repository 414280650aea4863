#include "quantize/convert/range_search.h"

#include <algorithm>
#include <cmath>

#include "base/disjoint_sets.h"
#include "ops/operator.h"

namespace circlet {
namespace {

// Activations that get one scale.
struct ScaleGroup {
  std::vector<int> tensors;
  kernels::Extremes range;
  bool keeps_high = false;
  double promise = 0;

  // Never to zero, nor past it.
  void narrow(kernels::Extremes to) {
    if (to.low < 0) range.low = std::clamp(to.low, range.low, range.high);
    if (!keeps_high && to.high > 0) range.high = std::clamp(to.high, range.low, range.high);
  }
};

double elements_of(const Tensor& tensor) { return std::max(1.0, static_cast<double>(element_count(tensor.shape))); }

// Finer steps do most for a tensor that usually fills little of its range, and has few values to average errors over.
double promise_of(const ScaleGroup& group, const Subgraph& subgraph, const std::vector<SeenValues>& seen) {
  double promise = 0;
  for (const int tensor : group.tensors) {
    const double usual = seen[tensor].below.bound(0.5) + seen[tensor].above.bound(0.5);
    if (usual == 0) continue;
    const double slack = (std::max(group.range.high, 0.0F) - std::min(group.range.low, 0.0F)) / usual;
    promise = std::max(promise, slack * slack / std::pow(elements_of(subgraph.tensors[tensor]), 0.25));
  }
  return promise;
}

// Those that may be narrowed, with the most promising first.
std::vector<ScaleGroup> find_scale_groups(const Model& model, const Subgraph& subgraph, const std::vector<int>& outputs,
                                          const std::vector<SeenValues>& seen) {
  const auto was_seen = [&](int tensor) { return tensor >= 0 && !seen[tensor].range.empty(); };
  DisjointSets tied(subgraph.tensors.size());
  std::vector<int> kept = outputs, logits;
  for (const std::vector<int>* ends : {&subgraph.inputs, &subgraph.outputs}) {
    kept.insert(kept.end(), ends->begin(), ends->end());
  }
  for (const Operator& op : subgraph.operators) {
    const QuantizationFacts& facts = quantization_facts(model, op);
    if (facts.fixed_output) kept.push_back(op.outputs[0]);
    if (facts.gives_probabilities) logits.push_back(op.inputs[0]);
    if (!facts.tie || op.outputs.empty()) continue;
    for (const std::vector<int>* operands : {&op.inputs, &op.outputs}) {
      for (const int tensor : *operands) {
        if (was_seen(tensor)) tied.join(op.outputs[0], tensor);
      }
    }
  }
  std::vector<ScaleGroup> groups(subgraph.tensors.size());
  for (int tensor = 0; tensor < std::ssize(groups); ++tensor) {
    if (!was_seen(tensor)) continue;
    ScaleGroup& group = groups[tied.root_of(tensor)];
    group.tensors.push_back(tensor);
    group.range.include(seen[tensor].range);
  }
  for (const int tensor : kept) groups[tied.root_of(tensor)].tensors.clear();
  for (const int tensor : logits) groups[tied.root_of(tensor)].keeps_high = true;
  std::erase_if(groups, [](const ScaleGroup& group) {
    return group.tensors.empty() || !std::isfinite(group.range.high - group.range.low);
  });
  for (ScaleGroup& group : groups) group.promise = promise_of(group, subgraph, seen);
  std::ranges::stable_sort(groups, std::greater{}, &ScaleGroup::promise);
  return groups;
}

// Lets about this share of the group's values saturate, and those of a few outlying runs in any case.
void clip_tails(ScaleGroup& group, double share, const Subgraph& subgraph, const std::vector<SeenValues>& seen) {
  constexpr double outlying_runs = 0.01, most_runs = 0.5;
  kernels::Extremes bounds;
  for (const int tensor : group.tensors) {
    const double runs = std::clamp(share * elements_of(subgraph.tensors[tensor]), outlying_runs, most_runs);
    bounds.include({-seen[tensor].below.bound(runs), seen[tensor].above.bound(runs)});
  }
  group.narrow(bounds);
}

std::vector<kernels::Extremes> ranges_within(const std::vector<ScaleGroup>& groups,
                                             const std::vector<SeenValues>& seen) {
  std::vector<kernels::Extremes> ranges = ranges_of(seen);
  for (const ScaleGroup& group : groups) {
    const auto within = [&](float value) { return std::clamp(value, group.range.low, group.range.high); };
    for (const int tensor : group.tensors) ranges[tensor] = {within(ranges[tensor].low), within(ranges[tensor].high)};
  }
  return ranges;
}

}  // namespace

std::vector<kernels::Extremes> search_ranges(const Model& model, int subgraph, const std::vector<int>& outputs,
                                             const std::vector<SeenValues>& seen, int trials,
                                             const RangesImprove& improves) {
  const Subgraph& graph = model.subgraphs[subgraph];
  std::vector<ScaleGroup> best = find_scale_groups(model, graph, outputs, seen);
  const auto adopts = [&](std::vector<ScaleGroup> tried) {
    const auto is_same = [](const ScaleGroup& a, const ScaleGroup& b) {
      return a.range.low == b.range.low && a.range.high == b.range.high;
    };
    if (trials == 0 || std::ranges::equal(tried, best, is_same)) return false;
    --trials;
    if (!improves(ranges_within(tried, seen))) return false;
    best = std::move(tried);
    return true;
  };

  // One range's tails seldom show in the outputs, so all are cut together.
  for (const double share : {0.0, 1e-5, 1e-4}) {
    std::vector<ScaleGroup> tried = best;
    for (ScaleGroup& group : tried) clip_tails(group, share, graph, seen);
    adopts(std::move(tried));
  }

  // Each step halves the squared error of rounding.
  constexpr float step = 0.7F;
  constexpr std::size_t most_groups = 12;
  for (std::size_t index = 0; index < std::min(best.size(), most_groups); ++index) {
    for (bool gains = true; gains;) {
      std::vector<ScaleGroup> tried = best;
      const auto [low, high] = tried[index].range;
      tried[index].narrow({low * step, high * step});
      gains = adopts(std::move(tried));
    }
  }
  return ranges_within(best, seen);
}

}  // namespace circlet
