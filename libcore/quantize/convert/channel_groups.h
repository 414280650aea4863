// Finds the activations whose channels can each take a positive factor, while the model computes what it did.
#pragma once

#include <vector>

#include "model/model.h"

namespace circlet {

// A constant whose element i belongs to the channel i / run % channels.
struct ChannelConstant {
  int tensor = -1;
  Index run = 1;
};

// Activations whose last axes have to take the same factors, and the constants that bring that about.
struct ChannelGroup {
  Index channels = 0;
  std::vector<int> activations;
  // These are multiplied by the factors,
  std::vector<ChannelConstant> gains, offsets;
  // and these divided. A depthwise filter has a scale for each channel, and a row of mixing weights one for all.
  std::vector<ChannelConstant> depthwise_weights, mixing_weights;
};

// No group holds an input, an output, state, a constant that is shared, or an operand of an operator in `untouched`,
// which is by operator, or empty. The model has passed check_operators().
std::vector<ChannelGroup> find_channel_groups(const Model& model, int subgraph, const std::vector<bool>& untouched);

}  // namespace circlet
