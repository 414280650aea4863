#include "quantize/scheme/trained_params.h"

#include <cmath>

namespace circlet {
namespace {

// Of a range's width. Any new scale rounds every value otherwise, which a smaller move is not worth.
constexpr float least_move = 1.0F / 128;

// Of their width in the file. Weights that shrink further have lost two bits, and get a finer scale.
constexpr float least_weight_share = 0.25F;

// In steps. Weights saturate this far before their channel takes a new scale, which rounds all the others anew.
constexpr float most_overhang = 1.5F;

}  // namespace

QuantParams qparams_in_span(const QuantParams& initial, kernels::Extremes span) {
  const auto [low, high] = initial.span();
  if (std::max(std::abs(span.low - low), std::abs(span.high - high)) <= least_move * (high - low)) return initial;
  const bool is_symmetric = initial.codes == code_range(TensorType::Int16) && initial.zero_point == 0;
  return qparams_covering(span, initial.codes, is_symmetric).value_or(initial);
}

kernels::Extremes WeightChannels::extremes(const float* weights, Index channel) const {
  kernels::Extremes values{0, 0};
  for_each_run(channel, [&](Index first, Index run) {
    const float* x = weights + first;
    values.include(run == 1 ? kernels::Extremes{*x, *x} : kernels::extremes_of(run, x));
  });
  return values;
}

QuantParams WeightChannels::fitted_qparams(const float* weights, Index channel) const {
  return covering(extremes(weights, channel), narrow_qparams(channel));
}

WeightChannels::Kept WeightChannels::kept_qparams(kernels::Extremes stored, Index channel) const {
  QuantParams qparams = narrow_qparams(channel);
  // Some files do use the lowest code, 4-bit ones above all.
  if (stored.low < qparams.span().low - qparams.scale / 2) qparams = qparams_.qparams_list[channel];
  const float overhang = most_overhang * qparams.scale;
  return {qparams,
          {qparams.span().low - overhang, qparams.span().high + overhang},
          least_weight_share * (stored.high - stored.low)};
}

QuantParams WeightChannels::trained_qparams(const float* weights, kernels::Extremes stored, Index channel) const {
  const auto [qparams, reach, least_width] = kept_qparams(stored, channel);
  if (!follows_) return qparams;
  const kernels::Extremes values = extremes(weights, channel);
  const bool fits = values.low >= reach.low && values.high <= reach.high;
  const bool fills = values.high - values.low >= least_width;
  return fits && fills ? qparams : covering(values, qparams);
}

QuantParams WeightChannels::narrow_qparams(Index channel) const {
  QuantParams qparams = qparams_.qparams_list[channel];
  if (is_symmetric_) qparams.codes = qparams.codes.narrow();
  return qparams;
}

QuantParams WeightChannels::covering(kernels::Extremes values, const QuantParams& qparams) const {
  std::optional<QuantParams> fitted = qparams_covering(values, qparams.codes, is_symmetric_);
  if (fitted && qparams_.are_blocks) fitted->scale = block_scale(fitted->scale);
  return fitted.value_or(qparams);
}

std::vector<QuantParams> qparams_after_training(std::span<const float> weights, std::span<const float> stored,
                                                const ChannelQuantParams& given, bool follows) {
  const WeightChannels channels(given, std::ssize(weights), follows);
  std::vector<QuantParams> trained;
  trained.reserve(channels.size());
  for (Index channel = 0; channel < channels.size(); ++channel) {
    trained.push_back(channels.trained_qparams(weights.data(), channels.extremes(stored.data(), channel), channel));
  }
  return trained;
}

std::vector<QuantParams> qparams_for_weights(std::span<const float> weights, const ChannelQuantParams& given) {
  const WeightChannels channels(given, std::ssize(weights), true);
  std::vector<QuantParams> fitted;
  fitted.reserve(channels.size());
  for (Index channel = 0; channel < channels.size(); ++channel) {
    fitted.push_back(channels.fitted_qparams(weights.data(), channel));
  }
  return fitted;
}

}  // namespace circlet
