#include "passes/layer_codes.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "graph/primitive.h"
#include "primitives/movement.h"

namespace circlet {
namespace {

// Files round the product of two scales to float32, or keep fewer digits of it.
constexpr float bias_scale_tolerance = 1e-4F;

// Empty unless it is a float32 constant.
std::vector<float> stored_floats(Value value) {
  const auto* constant = behind_reshapes(value).as<prim::Constant>();
  if (constant == nullptr || constant->type != TensorType::Float32 || value.count() == 0) return {};
  std::vector<float> floats(value.count());
  std::memcpy(floats.data(), constant->bytes.data(), floats.size() * sizeof(float));
  return floats;
}

bool is_binary(Value value, kernels::Binary function) {
  const auto* binary = value.as<prim::Binary>();
  return binary != nullptr && binary->function == function;
}

}  // namespace

bool puts_channels_last(const Strided& window, Index channels, Index depth) {
  Index inner = 1;  // the elements of the axes behind this one
  for (std::size_t axis = window.shape.size(); axis-- > 0; inner *= window.shape[axis]) {
    if (window.shape[axis] == 1) continue;
    const bool is_channels = inner < channels;
    if (is_channels && window.shape[axis] != channels) return false;
    if (window.strides[axis] != (is_channels ? depth : inner / channels)) return false;
  }
  return window.offset == 0 && inner == channels * depth;
}

std::optional<WeightCodes> weight_codes(Value filter, const kernels::IntegerLayer& layer, bool in_file_order) {
  const Index channels = layer.out_channels, depth = layer.depth();
  const bool stores_channels_last = layer.kind == kernels::IntegerLayer::Depthwise || depth == 1 || channels == 1;
  Value stored = behind_reshapes(filter);
  if (!stores_channels_last && !in_file_order) {
    const auto* view = stored.as<prim::View>();
    if (view == nullptr || !puts_channels_last(view->window, channels, depth)) return std::nullopt;
    stored = behind_reshapes(stored.input(0));
  }
  const auto* unpack = stored.as<prim::Unpack>();
  if (unpack == nullptr || stored.count() != channels * depth) return std::nullopt;
  const Packed& packed = unpack->packed;
  const bool are_nibbles = packed.matrix.type == kernels::Packing::Int4 && stored.input(0).count() < stored.count();
  if (bits_of(packed.matrix.type) != 8 && !are_nibbles) return std::nullopt;
  const bool scales_channels = stores_channels_last ? packed.matrix.scale_stride == 0 && packed.matrix.block == 1
                                                    : packed.matrix.scale_stride == 1 && packed.matrix.block == depth;
  if (packed.groups != 1 && (packed.groups != channels || !scales_channels)) return std::nullopt;

  std::vector<float> numbers = stored_floats(stored.input(1));
  if (numbers.empty()) return std::nullopt;
  const bool are_signed = !is_unsigned(packed.matrix.type);
  const float zero_point = packed.has_zero_points ? numbers.back() : 0, lowest = are_signed ? -128 : 0;
  const auto differs = [&](float other) { return other != zero_point; };
  if (std::any_of(numbers.begin() + packed.groups, numbers.end(), differs)) return std::nullopt;
  if (zero_point != std::clamp(std::trunc(zero_point), lowest, lowest + 255)) return std::nullopt;
  numbers.resize(packed.groups);
  return WeightCodes{stored.input(0).id, stored.input(1).id,           std::move(numbers),
                     are_signed,         static_cast<int>(zero_point), are_nibbles};
}

void read_filter_codes(Value result, prim::Convolution convolution, const WeightCodes& weights) {
  convolution.coded = {
      .zero = weights.zero_point, .is_signed = weights.are_signed, .has_channel_scales = weights.scale_list.size() > 1};
  convolution.in_file_order = !convolution.depthwise;
  Node& node = (*result.graph)[result.id];
  node.primitive = make_primitive(convolution);
  node.inputs = {node.inputs[0], weights.codes, weights.scales};
}

// The two forms that reals_of() builds.
std::optional<Bytes> bias_codes(Value bias, float input_scale, const WeightCodes& weights) {
  Value codes = behind_reshapes(bias);
  std::vector<float> scales{1};
  if (const auto* unary = codes.as<prim::Unary>()) {
    if (unary->function.function != kernels::Unary::Affine || unary->function.b != 0) return std::nullopt;
    scales = {unary->function.a};
    codes = codes.input(0);
  } else if (is_binary(codes, kernels::Binary::Multiply) && is_binary(codes.input(0), kernels::Binary::Subtract)) {
    scales = stored_floats(codes.input(1));
    if (std::ssize(scales) != bias.count()) return std::nullopt;
    if (stored_floats(codes.input(0).input(1)) != std::vector<float>(scales.size())) return std::nullopt;
    codes = codes.input(0).input(0);
  }
  const auto* constant = behind_reshapes(codes).as<prim::Constant>();
  if (constant == nullptr || constant->type != TensorType::Int32 || codes.count() != bias.count()) return std::nullopt;
  for (std::size_t channel = 0; channel < std::max(scales.size(), weights.scale_list.size()); ++channel) {
    const float product = input_scale * weights.scale_list[channel % weights.scale_list.size()];
    const bool fits = std::abs(scales[channel % scales.size()] - product) <= bias_scale_tolerance * product;
    if (!fits) return std::nullopt;
  }
  return constant->bytes;
}

}  // namespace circlet
