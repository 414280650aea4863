// Affine quantization: a stored integer, its code, stands for (code - zero point) * scale.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "kernels/rounding.h"
#include "model/model.h"

namespace circlet {

struct CodeRange {
  Index least = 0;
  Index most = 0;

  bool operator==(const CodeRange&) const = default;
  // TFLite's symmetric weights leave out the lowest code, so that its kernels cannot overflow.
  CodeRange narrow() const { return {least + 1, most}; }
};

// Of an integer type. TFLite's kernels use 48 bits of a 64-bit bias.
CodeRange code_range(TensorType type);

// The real numbers that one scale and zero point can stand for.
struct Grid {
  float scale = 1;
  Index zero_point = 0;
  CodeRange codes;

  bool operator==(const Grid&) const = default;
  float real(Index code) const { return static_cast<float>(code - zero_point) * scale; }
  // The nearest one, for a finite value.
  Index code(float value) const;
  kernels::Extremes span() const { return {real(codes.least), real(codes.most)}; }
  kernels::Steps steps() const {
    return {scale, static_cast<float>(codes.least - zero_point), static_cast<float>(codes.most - zero_point)};
  }
};

// Codes of at most 16 bits. Wider codes are biases, sums or indexes, and too fine for float32 to round to.
inline bool is_coarse(TensorType type) { return bits_per_element(type) <= 16; }
inline bool is_coarse(const Tensor& tensor) { return tensor.quantized() && is_coarse(tensor.type); }

// The finest grid that holds these values and zero; a symmetric one has the zero point 0. Nothing if they are all as
// good as zero.
std::optional<Grid> grid_covering(kernels::Extremes values, CodeRange codes, bool symmetric);

// Nothing unless the tensor is quantized with one scale.
std::optional<Grid> grid_of(const Tensor& tensor);

// A quantized tensor's grids. Its stored elements lie as [any, grids.size(), run].
struct ChannelGrids {
  std::vector<Grid> grids;
  Index run = 1;

  const Grid& at(Index element) const { return grids[element / run % grids.size()]; }
  // As TFLite's signed weights are.
  bool is_symmetric() const;
};

// Throws if the scales do not fit the tensor's shape.
ChannelGrids channel_grids(const Tensor& tensor);
// The axis along which several scales lie.
int channel_axis(const Tensor& tensor);

// Sets the scales and zero points, and the min and max if the tensor has them.
void set_grids(Tensor& tensor, std::span<const Grid> grids);

// The codes nearest to these finite values, as a quantized tensor stores them. They saturate.
Bytes encode_on_grids(const Tensor& tensor, std::span<const float> values);

}  // namespace circlet
