// The attributes that a float node would have as an integer one, whose activations are bytes that count from the
// lowest code.
#pragma once

#include <optional>

#include "graph/primitive.h"

namespace circlet {

// The byte that stands for 0.
int zero_byte(const QuantParams& qparams);
// There are 256 codes, and one of them stands for 0.
bool fills_byte(const QuantParams& qparams);
// INT8 and UINT8 may differ only in how they number their codes.
bool have_same_bytes(const QuantParams& a, const QuantParams& b);
kernels::ResultCodes result_codes(const prim::Round& round);

// It is depthwise, or has no groups.
bool has_integer_geometry(const prim::Convolution& convolution);
// Only the kind and the shapes are set.
kernels::IntegerLayer integer_geometry(const prim::Convolution& convolution);

// Whether the node is a product as dense() builds it for weights that it reads as codes.
bool reads_file_order(const Node& node);
// The geometry of such a convolution, or of a product as dense() builds it.
std::optional<prim::IntegerLayer> layer_like(const Node& node, bool in_file_order);
// Whether the layer is better run as a Dense one, without a prepared copy of its weights.
bool reads_weights_in_place(const prim::IntegerLayer& integer);

// A sum over neighbouring axes, as a pool over the whole of images that are one pixel high.
std::optional<prim::IntegerPool> pool_like_sum(const Shape& from, Shape kept);

}  // namespace circlet
