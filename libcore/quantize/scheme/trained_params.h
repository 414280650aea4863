// The qparams that training leaves: of an activation whose range has moved, and of each channel of trained weights.
#pragma once

#include <span>
#include <vector>

#include "model/quant_params.h"

namespace circlet {

// The qparams that cover a span. They are of the same kind as `initial`, and are `initial` until an end has moved by
// enough to matter.
QuantParams qparams_in_span(const QuantParams& initial, kernels::Extremes span);

// The channels of `count` weights. With `follows`, one whose weights have outgrown its range, or shrunk far within it,
// takes the qparams that cover them. `given` outlives this.
class WeightChannels {
 public:
  WeightChannels(const ChannelQuantParams& given, Index count, bool follows)
      : qparams_(given), count_(count), is_symmetric_(given.is_symmetric()), follows_(follows) {}

  Index size() const { return std::ssize(qparams_.qparams_list); }
  kernels::Extremes extremes(const float* weights, Index channel) const;
  // The finest that covers the channel.
  QuantParams fitted_qparams(const float* weights, Index channel) const;
  // The file's qparams, which a channel keeps while its weights lie within `reach` and span `least_width`.
  struct Kept {
    QuantParams qparams;
    kernels::Extremes reach;
    float least_width = 0;
  };
  // `stored` is of the channel's weights in the file.
  Kept kept_qparams(kernels::Extremes stored, Index channel) const;
  QuantParams trained_qparams(const float* weights, kernels::Extremes stored, Index channel) const;

  // Calls visit(first, count) for each run of the channel's weights.
  template <class Visit>
  void for_each_run(Index channel, Visit visit) const {
    for (Index first = channel * qparams_.run; first < count_; first += size() * qparams_.run)
      visit(first, qparams_.run);
  }

 private:
  QuantParams narrow_qparams(Index channel) const;
  QuantParams covering(kernels::Extremes values, const QuantParams& qparams) const;

  const ChannelQuantParams& qparams_;
  Index count_;
  bool is_symmetric_, follows_;
};

// The qparams that rounded_weights() uses, given the weights that the file has.
std::vector<QuantParams> qparams_after_training(std::span<const float> weights, std::span<const float> stored,
                                                const ChannelQuantParams& given, bool follows);
// For new weights: qparams of the same kind that cover each channel.
std::vector<QuantParams> qparams_for_weights(std::span<const float> weights, const ChannelQuantParams& given);

}  // namespace circlet
