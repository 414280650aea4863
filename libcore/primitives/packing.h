// Values that are kept in fewer bytes than their floats take: stored constants, trained weights and saved activations.
#pragma once

#include <optional>

#include "graph/graph.h"
#include "graph/packed.h"
#include "model/quant_params.h"

namespace circlet {

// A tensor as a matrix, whose qparams are empty if it holds floats. Nothing if they lie along a middle axis.
std::optional<Packed> as_packed(kernels::Packing type, const Shape& shape, const ChannelQuantParams& channels = {});

// The same for a RoundWeights node, once it gives codes. Nothing if it is none, or a code would not fit a byte.
std::optional<Packed> as_packed_weights(const Node& node);

// The constant that goes with the codes. Notes in `packed` whether it has zero points.
Value add_packed_scales(Graph& graph, const ChannelQuantParams& channels, Packed& packed);

// The reals that stored bytes stand for. Nothing if the kernels cannot decode them where they lie.
std::optional<Value> unpacked_constant(Graph& graph, const Bytes& bytes, TensorType type, const Shape& shape,
                                       const ChannelQuantParams& channels);

// The same for codes in equal blocks, given a constant with each block's scale, and perhaps one with its zero point.
std::optional<Value> unpacked_blocks(const Bytes& bytes, TensorType type, const Shape& shape, Value scales,
                                     Value zero_points);

// A node of plain bytes that is never copied.
Node mapped_bytes(Bytes bytes);

}  // namespace circlet
