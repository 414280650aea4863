// Evens out the channels of a float model's activations, since all channels of a tensor have to share one scale.
#pragma once

#include <span>
#include <vector>

#include "quantize/convert/channel_groups.h"

namespace circlet {

// By tensor: the largest magnitude of each channel, or nothing if that is not known.
using ChannelPeaks = std::vector<std::vector<float>>;

// Changes only the values of the groups' constants. The peaks were seen in this many samples.
void equalize_channels(Model& model, int subgraph, std::span<const ChannelGroup> groups, const ChannelPeaks& peaks,
                       Index samples);

}  // namespace circlet
