// Layers on 8-bit codes, with exact 32-bit sums. They round as LiteRT does by default on x86, and give the same bytes
// on every CPU. An activation is a byte that counts from its lowest code, so an INT8 one is the code plus 128.
#pragma once

#include <cstddef>

#include "kernels/pool.h"

namespace circlet::kernels {

// The byte that stands for 0 in a result, and those between which its activation function holds it.
struct ResultCodes {
  int zero = 0;
  int least = 0, most = 255;
};

// y = nearest((bias + sum of (x - input_zero) (w - weight_zero)) * multiplier), in float32, with halves going to even.
struct IntegerLayer {
  enum Kind {
    Convolution,  // weights: [out_channels, kernel_h, kernel_w, in_channels]
    Depthwise,    // weights: [kernel_h, kernel_w, channels]
    Dense,        // a Convolution of each pixel alone, for a few of them: it reads the weights where they are stored
  };

  static constexpr Index least_dense_inputs = 64;

  Kind kind = Convolution;
  Window window;
  Index in_channels = 1, out_channels = 1;
  int input_zero = 0;
  bool has_signed_weights = true;
  int weight_zero = 0;  // a code of the weights' own type
  ResultCodes result;

  // The products in one sum.
  Index depth() const { return window.kernel_h * window.kernel_w * (kind == Depthwise ? 1 : in_channels); }
};

// A layer's constants as a file has them. A multiplier is input_scale * the channel's scale / output_scale.
struct StoredFilter {
  const std::uint8_t* weights = nullptr;
  const std::byte* bias = nullptr;  // an int32 for each channel, at any alignment; or null
  const float* scales = nullptr;
  bool has_channel_scales = false;
  float input_scale = 1, output_scale = 1;
};

// A prepared filter is as large on every CPU, but its order suits the instructions that are in use.
Index integer_filter_bytes(const IntegerLayer& layer);
void prepare_integer_filter(const IntegerLayer& layer, const StoredFilter& stored, std::byte* filter, Part part = {});

struct IntegerOperands {
  Index images = 1;
  const std::uint8_t* x = nullptr;
  const std::byte* filter = nullptr;
  const std::uint8_t* weights = nullptr;  // as they are stored, for a Dense layer
  std::uint8_t* y = nullptr;
  std::byte* scratch = nullptr;  // aligned to 8 bytes
  Index scratch_goal = Index{1} << 18;
};

// Bytes of scratch for one part, for up to `images` images. They shrink toward the goal, as far as they can.
Index integer_layer_scratch(const IntegerLayer& layer, Index images, Index scratch_goal);
void integer_layer(const IntegerLayer& layer, const IntegerOperands& operands, Part part = {});

// y = ((a - a_zero) a_multiplier + (b - b_zero) b_multiplier) / 2^shift, with halves going up.
struct IntegerAdd {
  int a_zero = 0, b_zero = 0;
  int a_multiplier = 0, b_multiplier = 0;  // at most 2^21
  int shift = 1;                           // from 1 to 30
  ResultCodes result;
};

// y may be a or b.
void integer_add(const IntegerAdd& add, Index count, const std::uint8_t* a, const std::uint8_t* b, std::uint8_t* y);

struct IntegerPool {
  enum Kind {
    Maximum,
    Average,  // of at most 2^14 codes, with halves going away from the byte `origin`
    Mean,     // the sum of each x - origin, times the multiplier, rounded as a layer's is
  };

  Kind kind = Maximum;
  Pool pool;
  int origin = 0;
  float multiplier = 1;
  ResultCodes result;
};

void integer_pool(const IntegerPool& pool, Index images, const std::uint8_t* x, std::uint8_t* y, Part part = {});

}  // namespace circlet::kernels
