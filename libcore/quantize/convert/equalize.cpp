#include "quantize/convert/equalize.h"

#include <algorithm>
#include <cmath>

#include "quantize/scheme/real_values.h"

namespace circlet {
namespace {

// A channel counts as at least this share of the largest, which bounds the factors.
constexpr double least_channel_share = 1.0 / 1024;

using ChannelSizes = std::vector<double>;

// Raises each size to the other's share of its largest. False if those are not all finite.
template <class Real>
bool include_shares(ChannelSizes& sizes, const std::vector<Real>& other) {
  if (other.size() != sizes.size() || !std::ranges::all_of(other, [](Real x) { return std::isfinite(x); }))
    return false;
  const double largest = std::ranges::max(other);
  for (std::size_t channel = 0; largest > 0 && channel < sizes.size(); ++channel) {
    sizes[channel] = std::max(sizes[channel], other[channel] / largest);
  }
  return true;
}

class Equalizer {
 public:
  Equalizer(Model& model, int subgraph) : model_(model), subgraph_(model.subgraphs[subgraph]) {}

  // Empty if the group is better left alone.
  std::vector<double> factors(const ChannelGroup& group, const ChannelPeaks& peaks, Index samples) const {
    ChannelSizes activations(group.channels, least_channel_share), weights = activations;
    for (const int tensor : group.activations) {
      if (!include_shares(activations, peaks[tensor])) return {};
    }
    for (const ChannelConstant& mixing : group.mixing_weights) {
      if (!include_shares(weights, column_sizes(mixing.tensor, group.channels))) return {};
    }
    // The less data there is, the less a small peak says.
    constexpr Index many_samples = 64;
    allow_for_unseen(activations, group, samples < many_samples ? 1 : 0.5);

    // Depthwise filters take any factor for free. Other weights lose what the activations gain, so the two meet
    // halfway.
    ChannelSizes aims(group.channels, 1);
    for (Index channel = 0; !group.mixing_weights.empty() && channel < group.channels; ++channel) {
      aims[channel] = std::sqrt(activations[channel] * weights[channel]);
    }
    const double unit = std::ranges::max(activations) / std::ranges::max(aims);
    for (Index channel = 0; channel < group.channels; ++channel) aims[channel] *= unit / activations[channel];
    return aims;
  }

  void rescale(const ChannelGroup& group, std::vector<double> factors) {
    for (const ChannelConstant& constant : group.gains) multiply(constant, factors);
    for (const ChannelConstant& constant : group.offsets) multiply(constant, factors);
    for (double& factor : factors) factor = 1 / factor;
    for (const ChannelConstant& constant : group.depthwise_weights) multiply(constant, factors);
    for (const ChannelConstant& constant : group.mixing_weights) multiply(constant, factors);
  }

 private:
  std::vector<float> values_of(int constant) const {
    return dense_reals(model_, subgraph_, subgraph_.tensors[constant]);
  }

  // The norm of each input channel's weights. Every output unit has the same say, whatever its own size.
  ChannelSizes column_sizes(int weights, Index channels) const {
    const std::vector<float> values = values_of(weights);
    const Index per_unit = std::ssize(values) / subgraph_.tensors[weights].shape[0];
    ChannelSizes sizes(channels), squares(channels);
    for (Index first = 0; first < std::ssize(values); first += per_unit) {
      std::ranges::fill(squares, 0);
      double sum = 0;
      for (Index i = 0; i < per_unit; ++i) {
        const double value = values[first + i];
        squares[i % channels] += value * value;
        sum += value * value;
      }
      for (Index channel = 0; sum != 0 && channel < channels; ++channel) sizes[channel] += squares[channel] / sum;
    }
    for (double& size : sizes) size = std::sqrt(size);
    return sizes;
  }

  // A channel that stayed quiet may fire on other data. So it counts as at least `share` of what its gains would give
  // it, at the rate of a typical channel.
  void allow_for_unseen(ChannelSizes& activations, const ChannelGroup& group, double share) const {
    ChannelSizes gains(group.channels);
    for (const ChannelConstant& constant : group.gains) {
      const std::vector<float> values = values_of(constant.tensor);
      ChannelSizes norms(group.channels);
      for (Index i = 0; i < std::ssize(values); ++i) {
        norms[i / constant.run % group.channels] += static_cast<double>(values[i]) * values[i];
      }
      for (double& norm : norms) norm = std::sqrt(norm);
      include_shares(gains, norms);
    }
    std::vector<double> rates;
    for (Index channel = 0; channel < group.channels; ++channel) {
      if (gains[channel] > 0 && activations[channel] > least_channel_share) {
        rates.push_back(activations[channel] / gains[channel]);
      }
    }
    if (rates.empty()) return;
    std::ranges::sort(rates);
    const double rate = share * rates[(rates.size() - 1) / 2];
    for (Index channel = 0; channel < group.channels; ++channel) {
      activations[channel] = std::max(activations[channel], std::min(1.0, rate * gains[channel]));
    }
  }

  void multiply(const ChannelConstant& constant, const std::vector<double>& factors) {
    std::vector<float> values = values_of(constant.tensor);
    for (Index i = 0; i < std::ssize(values); ++i) {
      values[i] = static_cast<float>(values[i] * factors[i / constant.run % std::ssize(factors)]);
    }
    model_.buffers[subgraph_.tensors[constant.tensor].buffer].data = Bytes(std::move(values));
  }

  Model& model_;
  const Subgraph& subgraph_;
};

}  // namespace

void equalize_channels(Model& model, int subgraph, std::span<const ChannelGroup> groups, const ChannelPeaks& peaks,
                       Index samples) {
  Equalizer equalizer(model, subgraph);
  for (const ChannelGroup& group : groups) {
    std::vector<double> factors = equalizer.factors(group, peaks, samples);
    if (!factors.empty()) equalizer.rescale(group, std::move(factors));
  }
}

}  // namespace circlet
