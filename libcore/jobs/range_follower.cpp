#include "jobs/range_follower.h"

#include <cmath>

#include "compile/layer_biases.h"

namespace circlet {
namespace {

// A range grows at once, so that nothing goes on saturating. It shrinks by this share of its slack in a step, so it
// covers about the last fifty batches.
constexpr float shrink_rate = 0.02F;
// Of its first width. Kernels limit the ratios of scales, and a layer may be silent on a small data set.
constexpr float least_share = 1.0F / 64;

// How far the layer's input may shrink before its bias, which then needs larger codes, fills half of its type.
float share_for_bias(const Model& model, const Tensor& bias) {
  std::vector<float> codes(element_count(bias.shape));
  if (bias.sparsity || model.data_of(bias).empty()) return 1;
  decode(bias.type, model.data_of(bias).data(), std::span(codes));
  const auto [low, high] = kernels::extremes_of(std::ssize(codes), codes.data());
  return std::min(1.0F, 2 * std::max(-low, high) / static_cast<float>(code_range(bias.type).most));
}

}  // namespace

RangeFollower::RangeFollower(const Training& training, const Executor& executor, Cluster& cluster)
    : prepared_(training.prepared),
      executor_(executor),
      cluster_(cluster),
      reach_(2 * prepared_.forward.scales.ranges.size()) {
  const FreeScales& scales = prepared_.forward.scales;
  least_widths_.assign(scales.ranges.size(), least_share);
  const Subgraph& subgraph = prepared_.model.subgraphs[scales.subgraph];
  for (const BiasedLayer& layer : find_biased_layers(prepared_.model, subgraph)) {
    const int slot = scales.range_of({scales.subgraph, layer.input});
    if (slot == FreeScales::fixed) continue;
    least_widths_[slot] = std::max(least_widths_[slot], share_for_bias(prepared_.model, subgraph.tensors[layer.bias]));
  }
  for (std::size_t slot = 0; slot < least_widths_.size(); ++slot) {
    const auto [low, high] = scales.ranges[slot].initial.span();
    least_widths_[slot] *= high - low;
  }
}

void RangeFollower::follow() {
  const FreeScales& scales = prepared_.forward.scales;
  if (scales.ranges.empty()) return;
  for (int slot = 0; slot < std::ssize(scales.ranges); ++slot) {
    const auto [low, high] = executor_.extremes(slot);
    reach_[2 * slot] = -low;
    reach_[2 * slot + 1] = high;
  }
  cluster_.maximum(reach_);
  for (int slot = 0; slot < std::ssize(scales.ranges); ++slot) {
    kernels::Extremes seen{-reach_[2 * slot], reach_[2 * slot + 1]};
    if (seen.empty()) continue;
    if (!std::isfinite(seen.high - seen.low)) {
      fail(Code::Diverged, "{} is not finite",
           tensor_label(prepared_.model, scales.subgraph, scales.ranges[slot].tensors[0]));
    }
    seen.include({0, 0});
    const std::span<float> ends = executor_.variable(prepared_.forward.spans).subspan(Index{2} * slot, 2);
    kernels::Extremes next{std::lerp(ends[0], seen.low, shrink_rate), std::lerp(ends[1], seen.high, shrink_rate)};
    next.include(seen);
    if (next.high - next.low < least_widths_[slot]) next.include({ends[0], ends[1]});
    ends[0] = next.low;
    ends[1] = next.high;
  }
}

}  // namespace circlet
