#include "model/quant_params.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/diagnostic.h"
#include "model/sparse_layout.h"

namespace circlet {
namespace {

// Products of two such scales are still normal floats.
constexpr float least_scale = 1e-18F;

QuantParams nth_qparams(const Tensor& tensor, std::size_t channel) {
  constexpr Index most_zero_point = Index{1} << 32;
  const std::vector<std::int64_t>& zeros = tensor.quantization->zero_point;
  const Index zero_point = zeros.empty() ? 0 : zeros[channel % zeros.size()];
  return {tensor.quantization->scale[channel], std::clamp(zero_point, -most_zero_point, most_zero_point),
          code_range(tensor.type)};
}

ChannelQuantParams block_qparams(const Tensor& tensor) {
  ChannelQuantParams blocks{.run = tensor.quantization->block, .are_blocks = true};
  for (std::size_t block = 0; block < tensor.quantization->scale.size(); ++block) {
    QuantParams& qparams = blocks.qparams_list.emplace_back(nth_qparams(tensor, block));
    if (qparams.scale < 0 || !std::isfinite(qparams.scale)) {
      fail(Code::BadQuantization, "'{}' has a block with the scale {}; expected a finite one of 0 or more", tensor.name,
           qparams.scale);
    }
    // A block of zeros may have the scale 0, by which nothing can be divided.
    if (qparams.scale < least_scale) qparams.scale = block_scale(0);
  }
  return blocks;
}

Index count_stored(const Tensor& tensor) {
  return tensor.sparsity ? stored_element_count(*tensor.sparsity, tensor.shape) : element_count(tensor.shape);
}

}  // namespace

CodeRange code_range(TensorType type) {
  using enum TensorType;
  const Index values = Index{1} << std::min(bits_per_element(type), 48);
  const bool is_unsigned = type == UInt4 || type == UInt8 || type == UInt16 || type == UInt32 || type == UInt64;
  const Index least = is_unsigned ? 0 : -values / 2;
  return {least, least + values - 1};
}

Index QuantParams::code(float value) const {
  // Up to 16 bits, this is the arithmetic of kernels::round_to_steps(), so that a file holds what training saw.
  const double steps = codes.most < (1 << 16) ? value * (1 / scale) : static_cast<double>(value) / scale;
  const auto least = static_cast<double>(codes.least - zero_point), most = static_cast<double>(codes.most - zero_point);
  return std::llrint(std::clamp(steps, least, most)) + zero_point;
}

std::optional<QuantParams> qparams_covering(kernels::Extremes values, CodeRange codes, bool symmetric) {
  values.include({0, 0});
  const auto least = static_cast<float>(codes.least), most = static_cast<float>(codes.most);
  const float scale =
      symmetric ? std::max(values.low / least, values.high / most) : (values.high - values.low) / (most - least);
  if (scale < least_scale || !std::isfinite(scale)) return std::nullopt;
  return QuantParams{scale, symmetric ? 0 : codes.least + std::llrint(-values.low / scale), codes};
}

std::optional<QuantParams> qparams_of(const Tensor& tensor) {
  if (!tensor.quantized() || tensor.quantization->scale.size() != 1) return std::nullopt;
  return nth_qparams(tensor, 0);
}

bool ChannelQuantParams::is_symmetric() const {
  return std::ranges::all_of(
      qparams_list, [](const QuantParams& qparams) { return qparams.zero_point == 0 && qparams.codes.least < 0; });
}

// Old converters give a bias the axis of its weights.
int channel_axis(const Tensor& tensor) {
  return tensor.shape.size() == 1 || tensor.quantization->block > 0 ? 0 : tensor.quantization->quantized_dimension;
}

Index scales_per_channel(const Tensor& tensor) {
  return tensor.quantization->block > 0 ? dense_strides(tensor.shape)[0] / tensor.quantization->block : 1;
}

float block_scale(float scale) {
  constexpr float finest = 0x1p-24F, coarsest = 0x1.FEp15F;
  const float whole = std::clamp(std::ceil(scale / finest) * finest, finest, coarsest);
  return std::bit_cast<float>((std::bit_cast<std::uint32_t>(whole) + 0xFFFF) & 0xFFFF0000);
}

ChannelQuantParams channel_qparams(const Tensor& tensor) {
  if (tensor.quantization->block > 0) return block_qparams(tensor);
  if (const std::optional<QuantParams> qparams = qparams_of(tensor))
    return {{*qparams}, std::max<Index>(count_stored(tensor), 1)};
  const int axis = channel_axis(tensor);
  const Index channels = std::ssize(tensor.quantization->scale);
  if (axis < 0 || axis >= std::ssize(tensor.shape) || tensor.shape[axis] != channels) {
    fail(Code::BadQuantization, "'{}' has {} scales along dimension {} of {}", tensor.name, channels, axis,
         to_string(tensor.shape));
  }
  ChannelQuantParams dense{.run = std::max<Index>(dense_strides(tensor.shape)[axis], 1)};
  for (Index channel = 0; channel < channels; ++channel) dense.qparams_list.push_back(nth_qparams(tensor, channel));
  if (!tensor.sparsity || count_stored(tensor) == 0) return dense;
  ChannelQuantParams listed;
  for (const Index position : stored_positions(*tensor.sparsity, tensor.shape)) {
    listed.qparams_list.push_back(dense.at(position));
  }
  return listed;
}

void set_qparams(Tensor& tensor, std::span<const QuantParams> qparams_list) {
  Quantization& quantization = tensor.quantization ? *tensor.quantization : tensor.quantization.emplace();
  const bool has_span = !quantization.min.empty();
  quantization = {
      .quantized_dimension = quantization.block > 0 ? quantization.quantized_dimension : channel_axis(tensor),
      .details = std::move(quantization.details),
      .block = quantization.block};
  for (const QuantParams& qparams : qparams_list) {
    quantization.scale.push_back(qparams.scale);
    quantization.zero_point.push_back(qparams.zero_point);
    if (!has_span) continue;
    quantization.min.push_back(qparams.span().low);
    quantization.max.push_back(qparams.span().high);
  }
}

Bytes encode_quantized(const Tensor& tensor, std::span<const float> values) {
  const ChannelQuantParams channels = channel_qparams(tensor);
  std::vector<std::int64_t> codes(values.size());
  for (Index i = 0; i < std::ssize(values); ++i) codes[i] = channels.at(i).code(values[i]);
  return Bytes(encoded(tensor.type, codes));
}

}  // namespace circlet
