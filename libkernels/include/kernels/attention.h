// One head of attention, softmax(scale q k^T, masked) v, and its gradients. Scores exist only in scratch, for a tile
// of queries. Masks and NaN act as in softmax(), between two products.
#pragma once

#include "kernels/common.h"

namespace circlet::kernels {

struct Attention {
  // The last two put `fill` in the place of the other scores.
  enum class Masking { None, Adds, KeepsWhereSet, KeepsWhereClear };
  // One of the two strides is 1.
  struct Strides {
    Index key = 0, depth = 1;
  };

  Index queries = 1, keys = 1;
  Index depth = 1, value_depth = 1;                     // of q and k; of v and the output
  Index q_stride = 0, mask_stride = 0, out_stride = 0;  // from query to query; the mask's may be 0
  Strides k, v;
  float scale = 1;
  Masking masking = Masking::None;
  float fill = 0;
  Index scratch_goal = 0;  // in floats; tiles shrink toward it
};

struct AttentionInputs {
  const float* q = nullptr;
  const float* k = nullptr;
  const float* v = nullptr;
  const float* mask = nullptr;
};

struct AttentionGradients {
  struct Rows {
    float* data = nullptr;  // null if this gradient is not wanted
    Index stride = 0;
  };
  Rows q, k, v;
  bool adds = false;  // onto those of k and v, which an earlier head shares
};

// Floats for one part.
Index attention_scratch(const Attention& shape);
Index attention_gradient_scratch(const Attention& shape);

void attention(const Attention& shape, const AttentionInputs& head, Range queries, float* out, float* scratch);

// `out_gradient` is laid out as the output. Parts divide the depth, and each computes all the scores.
void attention_gradient(const Attention& shape, const AttentionInputs& head, const float* out_gradient,
                        const AttentionGradients& gradients, float* scratch, Part part = {});

}  // namespace circlet::kernels
