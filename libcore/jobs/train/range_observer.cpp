#include "jobs/train/range_observer.h"

#include <array>
#include <cmath>

#include "quantize/simulate/layer_biases.h"

namespace circlet {
namespace {

// The share of its width by which an end may move in a step, over the learning rate. Nothing has to adapt to the range
// of an output, so that may move faster.
constexpr float hidden_pace = 30, output_pace = 100;
constexpr float fastest_pace = 0.25F;
// Values that span fewer steps than this are too coarse to learn with.
constexpr float fewest_steps = 32;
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

// From -1, inward at the full pace, to 1, outward.
float urge_at(const kernels::Pressure::End& end, double all_power, bool is_hidden) {
  if (!(end.power > 0) || !std::isfinite(all_power)) return 0;
  const double stopped = end.power / all_power;
  // In standard deviations of what gradients of random signs would add up to. A hidden range that stops much of the
  // gradient keeps the layers ahead of it from learning, so it opens unless the loss objects.
  const double evidence = end.outward / std::sqrt(end.power) + (is_hidden ? 2 * stopped : 0);
  // An end that stops a hundredth of the gradient has the full pace.
  return static_cast<float>(std::clamp(evidence / 2, -1.0, 1.0) * std::min(1.0, 10 * std::sqrt(stopped)));
}

// One end of a range. Each figure is a distance from zero.
struct RangeEnd {
  float now = 0;
  float in_file = 0;
  float reach = 0;  // of the values, lately

  // Within the file's range it is for the weights to make values smaller. An output's end only helps them meanwhile.
  float moved(float move, bool is_hidden) const {
    if (move < 0 && !is_hidden) return std::max(now + move, std::min(now, in_file / 2));
    return std::max({now + move, std::min(now, in_file), std::min(reach, in_file)});
  }
  float closed_in(float pace) const { return std::lerp(now, std::min(reach, now), pace); }
};

kernels::Extremes next_span(const FreeRange& range, kernels::Extremes span, kernels::Extremes reach,
                            const kernels::Pressure& pressure, float learning_rate, float least_width) {
  const float pace = std::min(fastest_pace, learning_rate * (range.is_hidden ? hidden_pace : output_pace));
  const float width = span.high - span.low, used = reach.high - reach.low;
  const float step = width / static_cast<float>(range.initial.codes.most - range.initial.codes.least);
  const bool is_too_coarse = used > 0 && used < fewest_steps * step && width > least_width;
  const auto next = [&](RangeEnd end, const kernels::Pressure::End& on_end) {
    end.now = end.moved(pace * width * urge_at(on_end, pressure.power, range.is_hidden), range.is_hidden);
    return is_too_coarse ? end.closed_in(pace) : end.now;
  };
  const kernels::Extremes initial = range.initial.span();
  return {-next({-span.low, -initial.low, -reach.low}, pressure.low),
          next({span.high, initial.high, reach.high}, pressure.high)};
}

}  // namespace

RangeObserver::RangeObserver(const Training& training, Session& session) : training_(training), session_(session) {
  const FreeScales& scales = training_.forward.scales;
  least_widths_.assign(scales.ranges.size(), least_share);
  const Subgraph& subgraph = training_.model.subgraphs[scales.subgraph];
  for (const BiasedLayer& layer : find_biased_layers(training_.model, subgraph)) {
    const int slot = scales.range_of({scales.subgraph, layer.input});
    if (slot == FreeScales::fixed) continue;
    least_widths_[slot] = std::max(least_widths_[slot], share_for_bias(training_.model, subgraph.tensors[layer.bias]));
  }
  for (std::size_t slot = 0; slot < least_widths_.size(); ++slot) {
    const auto [low, high] = scales.ranges[slot].initial.span();
    least_widths_[slot] *= high - low;
  }
}

void RangeObserver::observe(const Metrics& metrics, float learning_rate, Index samples) {
  const ForwardNodes& forward = training_.forward;
  const FreeScales& scales = forward.scales;
  const std::span<const double> maxima = metrics.all(metric::range_extremes),
                                sums = metrics.all(metric::range_pressure);
  if (maxima.empty()) return;
  const bool loss_asks = std::ranges::any_of(sums, [](double sum) { return sum != 0; });
  // By half in an epoch, so that a rare sample is not forgotten before it comes again.
  const float fading = std::exp2(-static_cast<float>(samples) / static_cast<float>(training_.samples().size()));
  const std::span<float> spans = session_.write(forward.spans), reaches = session_.write(forward.reaches);
  for (Index slot = 0; slot < std::ssize(scales.ranges); ++slot) {
    const FreeRange& range = scales.ranges[slot];
    const kernels::Extremes seen{static_cast<float>(-maxima[2 * slot]), static_cast<float>(maxima[2 * slot + 1])};
    const double* sum = &sums[metric::pressure_figures * slot];
    const kernels::Pressure pressure{{sum[0], sum[1]}, {sum[2], sum[3]}, sum[4]};
    if (seen.empty()) continue;
    if (!std::isfinite(seen.high - seen.low)) {
      fail(Code::Diverged, "{} is not finite", tensor_label(training_.model, scales.subgraph, range.tensors[0]));
    }
    kernels::Extremes reach{reaches[2 * slot] * fading, reaches[2 * slot + 1] * fading};
    reach.include(seen);
    std::ranges::copy(std::array{reach.low, reach.high}, reaches.begin() + 2 * slot);
    if (!loss_asks) continue;
    const kernels::Extremes span =
        next_span(range, {spans[2 * slot], spans[2 * slot + 1]}, reach, pressure, learning_rate, least_widths_[slot]);
    std::ranges::copy(std::array{span.low, span.high}, spans.begin() + 2 * slot);
  }
}

}  // namespace circlet
