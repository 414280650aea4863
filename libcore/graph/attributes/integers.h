// The primitives of integer layers, which read and give bytes as a PackRounded does.
#pragma once

#include <optional>

#include "graph/field.h"
#include "graph/traits.h"
#include "kernels/integer.h"

namespace circlet::prim {

// An Input, rounded and packed.
struct InputCodes {
  int port = 0;
  QuantParams qparams;

  Traits traits() const { return {.name = "input codes"}; }
  Fields fields() const { return {{"port", port}, {"qparams", qparams}}; }
};

// A layer's constants in the form that its kernel reads. Inputs: the weights' codes, their scales, and any bias's
// bytes.
struct IntegerFilter {
  kernels::IntegerLayer layer;
  bool has_channel_scales = false;
  float input_scale = 1, output_scale = 1;

  Traits traits() const { return {.name = "integer filter"}; }
  Fields fields() const { return {{"input", input_scale}, {"output", output_scale}}; }
};

// Inputs: codes, an IntegerFilter and, for a dense layer, the weights' codes.
struct IntegerLayer {
  kernels::IntegerLayer layer;
  Index batch = 1;
  // In training on codes, a layer whose weights or bias train prepares its own filter. The inputs after the first are
  // then this filter's, whatever the kind, and the weights' codes may be a PackWeights. A bias that trains is
  // Node::fused.bias, in floats, and counts as the int32 nearest to bias / (input_scale * the channel's scale).
  std::optional<IntegerFilter> own_filter;

  Traits traits() const;
  Fields fields() const;
};

struct IntegerAdd {
  kernels::IntegerAdd add;

  Traits traits() const { return {.name = "integer add", .overwrites = {0, 1}}; }
  Fields fields() const;
};

struct IntegerPool {
  kernels::IntegerPool pool;
  Index batch = 1;

  Traits traits() const { return {.name = "integer pool"}; }
  Fields fields() const;
};

}  // namespace circlet::prim
