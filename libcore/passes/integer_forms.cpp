#include "passes/integer_forms.h"

#include <cmath>

namespace circlet {
namespace {

// Many weights that few rows of a sample read are not worth a copy.
constexpr Index least_unprepared_weights = 128 * 64 + 1;
constexpr Index least_rows_to_prepare = 16;

int byte_of(const QuantParams& qparams, Index code) { return static_cast<int>(code - qparams.codes.least); }

// The kernels copy an image with its padding.
bool has_modest_padding(const kernels::Window& w) {
  return (w.kernel_h - 1) * w.dilation_h <= 4 * w.in_h + 16 && (w.kernel_w - 1) * w.dilation_w <= 4 * w.in_w + 16;
}

}  // namespace

int zero_byte(const QuantParams& qparams) { return byte_of(qparams, qparams.zero_point); }

bool fills_byte(const QuantParams& qparams) {
  const auto [least, most] = qparams.codes;
  return most - least == 255 && qparams.zero_point >= least && qparams.zero_point <= most;
}

bool have_same_bytes(const QuantParams& a, const QuantParams& b) {
  return a.scale == b.scale && zero_byte(a) == zero_byte(b);
}

kernels::ResultCodes result_codes(const prim::Round& round) {
  const auto bound = [&](float value, int otherwise) {
    return std::isfinite(value) ? byte_of(round.qparams, round.qparams.code(value)) : otherwise;
  };
  return {zero_byte(round.qparams), bound(round.activation.low, 0), bound(round.activation.high, 255)};
}

bool has_integer_geometry(const prim::Convolution& convolution) {
  return convolution.depthwise || convolution.conv.groups == 1;
}

kernels::IntegerLayer integer_geometry(const prim::Convolution& convolution) {
  return {convolution.depthwise ? kernels::IntegerLayer::Depthwise : kernels::IntegerLayer::Convolution,
          convolution.conv.window, convolution.conv.in_channels, convolution.conv.out_channels};
}

bool reads_file_order(const Node& node) {
  const auto* product = node.as<prim::MatMul>();
  using Strides = kernels::Loop::PerOperand;
  return product != nullptr && product->n.stride == Strides{1, 0, product->k.extent} &&
         product->k.stride == Strides{0, 1, 1};
}

std::optional<prim::IntegerLayer> layer_like(const Node& node, bool in_file_order) {
  if (const auto* convolution = node.as<prim::Convolution>()) {
    if (convolution->gives != prim::Convolution::Gives::Output || !has_integer_geometry(*convolution) ||
        !has_modest_padding(convolution->conv.window)) {
      return std::nullopt;
    }
    return prim::IntegerLayer{integer_geometry(*convolution), convolution->batch};
  }
  const auto* product = node.as<prim::MatMul>();
  if (product == nullptr || !product->batch.empty()) return std::nullopt;
  const Index units = product->n.extent, inputs = product->k.extent;
  using Strides = kernels::Loop::PerOperand;
  const bool has_units_last = product->n.stride == Strides{1, 0, 1} && product->k.stride == Strides{0, 1, units};
  if (product->m.stride != Strides{units, inputs, 0} || !(has_units_last || in_file_order)) return std::nullopt;
  return prim::IntegerLayer{{kernels::IntegerLayer::Convolution, {}, inputs, units}, product->m.extent};
}

bool reads_weights_in_place(const prim::IntegerLayer& integer) {
  const kernels::IntegerLayer& layer = integer.layer;
  const kernels::Window& w = layer.window;
  return layer.kind == kernels::IntegerLayer::Convolution && w.kernel_h * w.kernel_w * w.stride_h * w.stride_w == 1 &&
         w.out_h == w.in_h && w.out_w == w.in_w && integer.batch * w.out_h * w.out_w < least_rows_to_prepare &&
         layer.in_channels >= kernels::IntegerLayer::least_dense_inputs &&
         layer.in_channels * layer.out_channels >= least_unprepared_weights;
}

std::optional<prim::IntegerPool> pool_like_sum(const Shape& from, Shape kept) {
  kept.insert(kept.begin(), from.size() - kept.size(), 1);
  Index outer = 1, terms = 1, inner = 1;
  for (std::size_t axis = 0; axis < from.size(); ++axis) {
    const bool is_summed = kept[axis] != from[axis];
    if (is_summed && inner > 1) return std::nullopt;
    (is_summed ? terms : terms > 1 ? inner : outer) *= from[axis];
  }
  if (inner == 1 || terms > Index{1} << 23) return std::nullopt;  // vectors run along the inner axis
  return prim::IntegerPool{{kernels::IntegerPool::Mean, {{.in_w = terms, .kernel_w = terms}, inner}}, outer};
}

}  // namespace circlet
