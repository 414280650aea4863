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
  bool fits_byte() const { return most - least < 256; }
  // TFLite's symmetric weights leave out the lowest code, so that its kernels cannot overflow.
  CodeRange narrow() const { return {least + 1, most}; }
};

// Of an integer type. TFLite's kernels use 48 bits of a 64-bit bias.
CodeRange code_range(TensorType type);

// Quantization parameters, qparams in names: one scale and zero point, and the codes that they apply to.
struct QuantParams {
  float scale = 1;
  Index zero_point = 0;
  CodeRange codes;

  bool operator==(const QuantParams&) const = default;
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

// The finest that hold these values and zero; symmetric ones have the zero point 0. Nothing if they are all as
// good as zero.
std::optional<QuantParams> qparams_covering(kernels::Extremes values, CodeRange codes, bool symmetric);

// Nothing unless the tensor is quantized with one scale.
std::optional<QuantParams> qparams_of(const Tensor& tensor);

// A quantized tensor's qparams. Its stored elements lie as [any, qparams_list.size(), run].
struct ChannelQuantParams {
  std::vector<QuantParams> qparams_list;
  Index run = 1;
  bool are_blocks = false;  // whose scales have to be ones that block_scale() gives

  const QuantParams& at(Index element) const { return qparams_list[element / run % qparams_list.size()]; }
  // As TFLite's signed weights are.
  bool is_symmetric() const;
};

// The nearest scale from this one up that a block can have. Files store it as float16, and XNNPACK as bfloat16.
float block_scale(float scale);

// Throws if the scales do not fit the tensor's shape.
ChannelQuantParams channel_qparams(const Tensor& tensor);
// The axis along which several scales lie.
int channel_axis(const Tensor& tensor);

// How many of them each index along that axis has: more than 1 only with blocks.
Index scales_per_channel(const Tensor& tensor);

// Sets the scales and zero points, and the min and max if the tensor has them.
void set_qparams(Tensor& tensor, std::span<const QuantParams> qparams_list);

// The codes nearest to these finite values, as a quantized tensor stores them. They saturate.
Bytes encode_quantized(const Tensor& tensor, std::span<const float> values);

}  // namespace circlet
