// Primitives that are products, or slide a window over images.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "graph/field.h"
#include "graph/packed.h"
#include "graph/traits.h"
#include "kernels/attention.h"
#include "kernels/conv.h"
#include "kernels/loop.h"
#include "kernels/pool.h"

namespace circlet::prim {

// out[batch, m, n] = sum over k of left[batch, m, k] right[batch, k, n], by each operand's strides. In this form a
// gradient is the same product with the roles exchanged, and a batch axis where out does not move is summed over.
struct MatMul {
  using Axis = kernels::Loop::Axis;
  enum Role { Out, Left, Right };  // indexes of an axis's strides

  std::vector<Axis> batch;
  Axis m, n, k;
  bool writes_once = true;       // no element is summed over samples or a batch axis, so an epilogue can follow
  std::optional<Packed> packed;  // the right operand, which every product of the batch then reads whole

  static bool is_unit(const Axis& axis, Role role) { return axis.extent <= 1 || axis.stride[role] == 1; }
  Traits traits() const;
  Fields fields() const;
};

// softmax(scale q k^T, masked) v for each head, without a place for the scores. Inputs: q, k, v and any mask, each
// read by its strides. Heads along which k and v do not move share them, and those axes come last.
struct Attention {
  enum Role { Query, Key, Val, Mask, Out, Roles };  // the first four are the inputs' positions
  using PerRole = std::array<Index, Roles>;
  struct Axis {
    Index extent = 1;
    PerRole stride{};
  };
  using Masking = kernels::Attention::Masking;

  std::vector<Axis> heads;
  Axis queries, keys;
  Axis depth, value_depth;  // of q and k; of v and the output. q and the output are contiguous along them.
  PerRole offset{};
  float scale = 1;
  Masking masking = Masking::None;
  float fill = 0;

  Index head_count() const;
  Index sharing_heads() const;  // that read the same k and v
  Traits traits() const;
  Fields fields() const;
};

// Inputs: those of the Attention, and then its gradient. Gives the wanted gradients of q, k and v, one after another.
struct AttentionGradient {
  Attention of;
  Attention places;  // its strides and offsets for q, k and v are those of their gradients, in the output
  std::array<bool, 3> wanted{};

  Traits traits() const;
  Fields fields() const { return of.fields(); }
};

// A convolution ties three tensors together, and a node gives one of them from the other two.
struct Convolution {
  enum class Gives {
    Output,          // from x and the filter
    InputGradient,   // from dy and the filter, its channel axes swapped unless depthwise
    FilterGradient,  // from x and dy
  };

  // An operand of bytes, each of which stands for (byte - zero) * scale. A FilterGradient's is x, which is unsigned
  // and has `scale`; its padding stands for 0. Otherwise it is the filter, and a third input then has float32
  // scales: one, or one for each output channel.
  struct Coded {
    int zero = 0;
    float scale = 1;
    bool is_signed = false, has_channel_scales = false;
  };

  Gives gives = Gives::Output;
  kernels::Conv conv;
  Index batch = 1;
  bool depthwise = false;
  // These two are only for a target that trains on codes, and for convolutions that are depthwise or have no groups.
  std::optional<Coded> coded;
  // The filter, or its gradient, lies as files have it: [out_channels, kernel_h, kernel_w, in_channels]. Set exactly
  // where `coded` is, unless depthwise.
  bool in_file_order = false;

  Shape shape_of(Gives tensor) const;
  Traits traits() const;
  Fields fields() const;
};

// Convolutions that each read the one before, and whose results but the last are never whole in memory. Inputs: the
// images, and then each link's filter and any bias. The last link's epilogue is the node's own.
struct ConvolutionChain {
  struct Link {
    Convolution convolution;
    bool has_bias = false;
    kernels::Clamp clamp;
  };

  std::vector<Link> links;

  Traits traits() const;
  Fields fields() const;
};

struct Pool {
  kernels::Pool pool;
  bool takes_maximum = false;

  Traits traits() const { return {.name = "pool", .differentiable = {0}}; }
  Fields fields() const { return with_window(pool.window, {{"function", takes_maximum ? "maximum" : "mean"}}); }
};

// Inputs: the output's gradient and, for a maximum, the pool's input.
struct PoolGradient {
  Pool of;

  Traits traits() const { return {.name = "pool gradient"}; }
  Fields fields() const { return of.fields(); }
};

}  // namespace circlet::prim
