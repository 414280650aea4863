// Finds where another model has rescaled channels, as equalization does: one layer's weights multiply each channel by a
// positive factor, and those of the layers that read it divide by the same. Only the constants are asked. A factor that
// its readers do not undo is no rescaling, but damage.
#pragma once

#include <span>
#include <vector>

#include "jobs/inspect/compare.h"

namespace circlet {

// Element i of the other model's tensor is the first model's times factors[i % size]. Empty where their units agree.
using ChannelFactors = std::vector<float>;

// By tensor of the other model's subgraph. An output of the subgraph has none.
std::vector<ChannelFactors> find_channel_factors(const Model& model, int subgraph, const Model& other,
                                                 int other_subgraph, std::span<const OperatorPair> pairs);

}  // namespace circlet
