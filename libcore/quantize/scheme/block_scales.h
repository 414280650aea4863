// Blockwise quantization: each run of a constant's elements has a scale, and perhaps a zero point, in other tensors.
// They stay there, unread, unless the constant gets new values: then they come into its own quantization for a while.
#pragma once

#include <optional>

#include "model/model.h"

namespace circlet {

struct BlockScales {
  Index block = 0;  // elements
  Index count = 0;  // of blocks
  const Tensor* scales = nullptr;
  const Tensor* zero_points = nullptr;  // null if all are 0
};

// Nothing unless the blocks are runs along the last axis, and the tensors that it names are constants that fit them.
std::optional<BlockScales> find_block_scales(const Model& model, const Subgraph& subgraph, const Tensor& tensor);

// A blockwise tensor with its scales held in its quantization, where channel_qparams() takes each block for a channel.
// Any other comes back as it is. Throws if the scales do not fit it.
Tensor with_block_scales(const Model& model, const Subgraph& subgraph, Tensor tensor);

// Undoes that for every tensor of the model. Scales that changed go into tensors that nothing else names.
void store_block_scales(Model& model);

}  // namespace circlet
