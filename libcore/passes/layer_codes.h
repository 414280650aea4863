// Finds the stored codes behind a layer's decoded weights and bias.
#pragma once

#include <optional>
#include <vector>

#include "base/bytes.h"
#include "base/strided.h"
#include "graph/attributes.h"
#include "graph/graph.h"
#include "kernels/integer.h"

namespace circlet {

struct WeightCodes {
  NodeId codes = no_node, scales = no_node;
  std::vector<float> scale_list;  // one, or one for each output channel
  bool are_signed = true;
  int zero_point = 0;
  bool are_nibbles = false;  // signed 4-bit codes, which take fewer bytes than there are weights
};

// `filter` is what the float layer reads, with the output channels last. Nothing unless its codes are bytes or nibbles
// with one zero point, and lie as the integer layer expects.
// With `in_file_order`, the float layer reads the output channels first.
std::optional<WeightCodes> weight_codes(Value filter, const kernels::IntegerLayer& layer, bool in_file_order = false);

// Has a convolution of floats, or its input's gradient, read these bytes for its filter.
void read_filter_codes(Value result, prim::Convolution convolution, const WeightCodes& weights);

// Whether the window reads [channels, depth] as [depth, channels], however it divides the depth into axes.
bool puts_channels_last(const Strided& window, Index channels, Index depth);

// The bias's int32 codes, if its scales are the input's times the weights'.
std::optional<Bytes> bias_codes(Value bias, float input_scale, const WeightCodes& weights);

}  // namespace circlet
