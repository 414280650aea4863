#include "quantize/convert/weight_codes.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "quantize/scheme/bias_scales.h"

namespace circlet {
namespace {

// Weights as [outer, count, run], of which a channel has outer * run.
struct ChannelRuns {
  ChannelRuns(const Shape& shape, int axis)
      : count(shape[axis]), run(dense_strides(shape)[axis]), outer(element_count(shape) / (count * run)) {}

  std::span<const float> gather(std::span<const float> weights, Index channel, std::vector<float>& room) const {
    if (outer == 1) return weights.subspan(channel * run, run);
    room.resize(outer * run);
    for (Index i = 0; i < outer; ++i) std::copy_n(&weights[(i * count + channel) * run], run, &room[i * run]);
    return room;
  }
  void scatter(std::span<const float> codes, Index channel, std::span<std::int8_t> all) const {
    for (Index i = 0; i < outer; ++i) std::copy_n(&codes[i * run], run, &all[(i * count + channel) * run]);
  }

  Index count, run, outer;
};

double squared_rounding_error(std::span<const float> weights, const QuantParams& qparams) {
  constexpr Index chunk = 1024;
  std::array<float, chunk> rounded;
  const float inverse = 1 / qparams.scale;
  double sum = 0;
  for (Index first = 0; first < std::ssize(weights); first += chunk) {
    const Index count = std::min(chunk, std::ssize(weights) - first);
    const float* values = &weights[first];
    kernels::round_to_steps(qparams.steps(), {}, count, values, rounded.data());
    // In steps, whose squares neither overflow nor vanish.
    sum += std::transform_reduce(values, values + count, rounded.data(), 0.0F, std::plus{}, [=](float a, float b) {
      const float error = (a - b) * inverse;
      return error * error;
    });
  }
  return sum * qparams.scale * qparams.scale;
}

// Tries ever finer scales, from the one that clips nothing, until the error is clearly on the rise. Nothing if all
// weights are as good as zero.
std::optional<QuantParams> least_error_qparams(std::span<const float> weights, CodeRange codes, bool is_block) {
  constexpr double hopeless = 1.3;  // times the least error
  const kernels::Extremes extremes = kernels::extremes_of(std::ssize(weights), weights.data());
  const std::optional<QuantParams> covering = qparams_covering(extremes, codes, true);
  if (!covering) return std::nullopt;
  // With many codes, clipping gains next to nothing, and the largest weights often matter most.
  const int tries = codes.most > 7 ? 4 : 40;
  const float ratio = 1 - 0.3F / static_cast<float>(codes.most);
  QuantParams best = *covering;
  double least_error = INFINITY;
  float scale = covering->scale;
  for (int tried = 0; tried < tries; ++tried, scale *= ratio) {
    const QuantParams qparams{is_block ? block_scale(scale) : scale, 0, codes};
    const double error = squared_rounding_error(weights, qparams);
    if (error > hopeless * least_error) break;
    if (error >= least_error) continue;
    least_error = error;
    best = qparams;
  }
  return best;
}

// Rounds one channel at a time. Its weights lie as [places in a window, windows].
class BalancedRounder {
 public:
  std::span<const float> codes_of(std::span<const float> weights, Index windows, const QuantParams& qparams) {
    weights_ = weights;
    windows_ = windows;
    steps_ = {1, static_cast<float>(qparams.codes.least), static_cast<float>(qparams.codes.most)};
    codes_.resize(weights.size());
    errors_.resize(weights.size());
    const float inverse = 1 / qparams.scale;
    for (Index i = 0; i < size(); ++i) errors_[i] = weights[i] * inverse;
    kernels::round_to_steps(steps_, {}, size(), errors_.data(), codes_.data());
    for (Index i = 0; i < size(); ++i) errors_[i] = codes_[i] - errors_[i];
    if (windows < size()) {
      for (Index window = 0; window < windows; ++window) balance_window(window);
    }
    balance_channel();
    return codes_;
  }

 private:
  // Moving a code against its error raises the squared errors least where that error is largest.
  using Move = std::pair<float, Index>;  // the error in the direction of the excess, and the weight

  Index size() const { return std::ssize(weights_); }

  float excess_of(Index window) const {
    float sum = 0;
    for (Index i = window; i < size(); i += windows_) sum += errors_[i];
    return sum;
  }

  bool can_move(Index i, float sign) const {
    return errors_[i] * sign > 0 && codes_[i] != (sign > 0 ? steps_.least : steps_.most);
  }

  void balance_window(Index window) {
    const float excess = excess_of(window), sign = std::copysign(1.0F, excess);
    if (std::abs(excess) <= 0.5F) return;
    for (Index i = window; i < size(); i += windows_) {
      if (can_move(i, sign)) moves_.emplace_back(errors_[i] * sign, i);
    }
    make_best_moves(excess);
  }

  // Each window offers one weight, so that it stays nearly balanced.
  void balance_channel() {
    const auto excess = static_cast<float>(std::accumulate(errors_.begin(), errors_.end(), 0.0));
    if (std::abs(excess) <= 0.5F) return;
    const float sign = std::copysign(1.0F, excess);
    for (Index window = 0; window < windows_; ++window) {
      Move best{0, -1};
      for (Index i = window; i < size(); i += windows_) {
        if (can_move(i, sign)) best = std::max(best, {errors_[i] * sign, i});
      }
      if (best.second >= 0) moves_.emplace_back(best.first + excess_of(window) * sign, best.second);
    }
    make_best_moves(excess);
  }

  void make_best_moves(float excess) {
    const float sign = std::copysign(1.0F, excess);
    const auto count = static_cast<Index>(std::min<double>(std::round(std::abs(excess)), moves_.size()));
    std::nth_element(moves_.begin(), moves_.begin() + count, moves_.end(), std::greater{});
    for (const auto& [error, i] : std::span(moves_).first(count)) {
      codes_[i] -= sign;
      errors_[i] -= sign;
    }
    moves_.clear();
  }

  std::span<const float> weights_;
  Index windows_ = 1;
  kernels::Steps steps_;
  std::vector<float> codes_;
  std::vector<float> errors_;  // code less weight, in steps; exactly 0 for a weight of 0, which so never moves
  std::vector<Move> moves_;
};

Bytes pack_codes(std::span<const std::int8_t> codes, TensorType type) {
  constexpr std::size_t chunk = 4096;
  const std::size_t bits = bits_per_element(type);
  std::vector<std::byte> bytes((codes.size() * bits + 7) / 8);
  std::vector<std::int64_t> wide;
  for (std::size_t first = 0; first < codes.size(); first += chunk) {
    const auto part = codes.subspan(first, std::min(chunk, codes.size() - first));
    wide.assign(part.begin(), part.end());
    encode(type, wide, &bytes[first * bits / 8]);
  }
  return Bytes(std::move(bytes));
}

}  // namespace

CodeRange weight_code_range(TensorType type) {
  return type == TensorType::Int4 ? code_range(type) : code_range(type).narrow();
}

std::vector<QuantParams> search_weight_qparams(std::span<const float> weights, const Shape& shape,
                                               std::optional<int> axis, CodeRange codes, const BiasToFit& bias) {
  const QuantParams whole = qparams_covering(kernels::extremes_of(std::ssize(weights), weights.data()), codes, true)
                                .value_or(QuantParams{1 / static_cast<float>(codes.most), 0, codes});
  const ChannelRuns channels = axis ? ChannelRuns(shape, *axis) : ChannelRuns({1, std::ssize(weights)}, 0);
  std::vector<QuantParams> qparams_list;
  std::vector<float> room;
  for (Index channel = 0; channel < channels.count; ++channel) {
    QuantParams qparams = least_error_qparams(channels.gather(weights, channel, room), codes, false).value_or(whole);
    // A dead channel's scale would otherwise give its kernel a multiplier too small to represent.
    qparams.scale = std::max(qparams.scale, std::ldexp(whole.scale, -16));
    qparams_list.push_back(qparams);
  }
  for (std::size_t unit = 0; unit < bias.values.size(); ++unit) {
    float& scale = qparams_list[unit % qparams_list.size()].scale;
    scale = std::max(scale, least_weight_scale(bias.values[unit], bias.input_scale, roomy_bias_code(bias.type)));
  }
  return qparams_list;
}

std::vector<QuantParams> search_block_qparams(std::span<const float> weights, Index block, CodeRange codes) {
  std::vector<QuantParams> qparams_list;
  qparams_list.reserve(weights.size() / block);
  for (Index first = 0; first < std::ssize(weights); first += block) {
    qparams_list.push_back(least_error_qparams(weights.subspan(first, block), codes, true)
                               .value_or(QuantParams{block_scale(0), 0, codes}));
  }
  return qparams_list;
}

Bytes encode_weights(std::span<const float> weights, const Shape& shape, int axis,
                     std::span<const QuantParams> qparams_list, TensorType type) {
  const ChannelRuns channels(shape, axis);
  // A convolution's weights are [out, height, width, in]. Elsewhere each weight is a window of its own.
  const Index windows = shape.size() == 4 && axis == 0 ? shape[3] : channels.outer * channels.run;
  std::vector<std::int8_t> codes(weights.size());
  std::vector<float> room;
  BalancedRounder rounder;
  for (Index channel = 0; channel < channels.count; ++channel) {
    const QuantParams& qparams = qparams_list[channel % qparams_list.size()];
    channels.scatter(rounder.codes_of(channels.gather(weights, channel, room), windows, qparams), channel, codes);
  }
  return pack_codes(codes, type);
}

}  // namespace circlet
