// The C form of the layers that compute on codes.
#include <fmt/ranges.h>

#include <array>
#include <cstring>

#include "backends/c/emitters.h"

namespace circlet::c {
namespace {

using kernels::IntegerLayer;

// A layer's constants, whether an IntegerFilter stands between them and the layer or not.
struct LayerFilter {
  const prim::IntegerFilter& filter;
  std::span<const NodeId> inputs;  // the weights' codes, their scales, and any frozen bias
};

LayerFilter filter_of(const prim::IntegerLayer& layer, const Graph& graph, const Node& node) {
  if (layer.own_filter) return {*layer.own_filter, std::span(node.inputs).subspan(1)};
  const Node& prepared = graph[node.inputs[1]];
  return {*prepared.as<prim::IntegerFilter>(), prepared.inputs};
}

std::string code_window(const kernels::Window& w, Index images) {
  const std::array numbers{images,     w.in_h,     w.in_w,       w.out_h,      w.out_w,   w.kernel_h, w.kernel_w,
                           w.stride_h, w.stride_w, w.dilation_h, w.dilation_w, w.pad_top, w.pad_left};
  return fmt::format("{{{}}}", fmt::join(numbers, ", "));
}

// The routines saturate at the ends of a byte, which is all that most activation functions ask.
void hold_result(const kernels::ResultCodes& result, Site& site) {
  if (result.least == 0 && result.most == 255) return;
  site.call("hold_codes",
            {literal(site.node.count()), fmt::to_string(result.least), fmt::to_string(result.most), site.out()});
}

// Whether each result is the product of the weights and a run of the input of its own.
bool reads_rows(const IntegerLayer& layer) {
  const kernels::Window& w = layer.window;
  return layer.kind != IntegerLayer::Depthwise && w.out_h * w.out_w == 1 && w.kernel_h == w.in_h &&
         w.kernel_w == w.in_w && w.dilation_h * w.dilation_w == 1 && w.pad_top + w.pad_left == 0;
}

bool is_one_row(const prim::IntegerLayer& layer) { return layer.batch == 1 && reads_rows(layer.layer); }

// In words, of the taps or the patches. A trained bias's sums follow them.
Index window_scratch(const prim::IntegerLayer& layer) {
  if (layer.layer.kind == IntegerLayer::Depthwise) return 2 * layer.layer.depth();
  return is_one_row(layer) ? 0 : (layer.layer.depth() + 3) / 4 * 6;
}

// What one unit of each channel's sum stands for.
std::vector<float> sum_steps(const LayerFilter& stored, Site& site) {
  const std::span<const std::byte> scales = site.known(stored.inputs[1]).value();
  std::vector<float> steps(stored.filter.layer.out_channels);
  for (std::size_t channel = 0; channel < steps.size(); ++channel) {
    std::memcpy(&steps[channel], &scales[stored.filter.has_channel_scales ? 4 * channel : 0], 4);
    steps[channel] *= stored.filter.input_scale;
  }
  return steps;
}

std::string layer_biases(const prim::IntegerLayer& layer, const LayerFilter& stored, Site& site) {
  const Index channels = layer.layer.out_channels;
  if (site.node.fused.bias != no_node) {
    const std::vector<float> steps = sum_steps(stored, site);
    std::string sums = fmt::format("(int32_t*){} + {}", site.scratch(), window_scratch(layer));
    site.call("round_biases", {literal(channels), site.read(site.node.fused.bias),
                               site.table("bias_steps", TensorType::Float32, std::as_bytes(std::span(steps))), sums});
    return sums;
  }
  const std::vector<std::byte> zeros(4 * channels);
  return site.table("biases", TensorType::Int32,
                    stored.inputs.size() > 2 ? site.known(stored.inputs[2]).value() : std::span(zeros));
}

}  // namespace

Index scratch_for(const prim::IntegerLayer& layer, const Graph& /*graph*/, const Node& node, Index /*goal*/) {
  return window_scratch(layer) + (node.fused.bias != no_node ? layer.layer.out_channels : 0);
}

// Signed weights are read as the file has them, so that a backward pass shares them in flash. Unsigned ones are moved
// by 128: at export if they are frozen, and otherwise in place, for the time of the call.
void emit(const prim::IntegerLayer& integer, Site& site) {
  const IntegerLayer& layer = integer.layer;
  const LayerFilter stored = filter_of(integer, site.graph, site.node);
  const NodeId codes = stored.inputs[0];
  const std::optional<std::span<const std::byte>> frozen = site.known(codes);
  const auto flip_trained = [&] {
    if (layer.has_signed_weights || frozen) return;
    site.call("flip_codes", {literal(layer.depth() * layer.out_channels), "(uint8_t*)" + site.read(codes)});
  };
  std::string weights;
  if (frozen && !layer.has_signed_weights) {
    std::vector<std::byte> moved(frozen->begin(), frozen->end());
    for (std::byte& code : moved) code ^= std::byte{0x80};
    weights = site.table("weights", TensorType::Int8, moved);
  } else {
    weights = "(const int8_t*)" + site.read(codes);
  }

  std::vector<float> multipliers = sum_steps(stored, site);
  for (float& multiplier : multipliers) multiplier /= stored.filter.output_scale;
  const std::string description =
      fmt::format("{{{}, {}, {}, {}, {}, {}}}", code_window(layer.window, integer.batch),
                  is_one_row(integer) ? layer.depth() : layer.in_channels, layer.out_channels, layer.input_zero,
                  (layer.has_signed_weights ? 0 : 128) - layer.weight_zero, layer.result.zero);
  std::vector<std::string> arguments{
      site.record("code_layer", description),
      site.in(0),
      weights,
      layer_biases(integer, stored, site),
      site.table("multipliers", TensorType::Float32, std::as_bytes(std::span(multipliers))),
      site.out()};
  flip_trained();
  if (is_one_row(integer)) {
    site.call("multiply_codes", arguments);
  } else {
    arguments.push_back(site.scratch());
    site.call(layer.kind == IntegerLayer::Depthwise ? "depthwise_codes" : "convolve_codes", arguments);
  }
  flip_trained();
  hold_result(layer.result, site);
}

void emit(const prim::IntegerAdd& integer, Site& site) {
  const kernels::IntegerAdd& add = integer.add;
  const int start = (1 << (add.shift - 1)) - add.a_zero * add.a_multiplier - add.b_zero * add.b_multiplier;
  site.call("add_codes", {literal(site.node.count()), site.in(0), fmt::to_string(add.a_multiplier), site.in(1),
                          fmt::to_string(add.b_multiplier), fmt::to_string(start), fmt::to_string(add.shift),
                          fmt::to_string(add.result.zero), site.out()});
  hold_result(add.result, site);
}

void emit(const prim::IntegerPool& integer, Site& site) {
  const kernels::IntegerPool& pool = integer.pool;
  constexpr std::array kinds{"CODE_MAXIMUM", "CODE_AVERAGE", "CODE_MEAN"};
  const std::string description =
      fmt::format("{{{}, {}, {}, {}, {}, {}}}", code_window(pool.pool.window, integer.batch), pool.pool.channels,
                  site.routine(kinds[pool.kind]), pool.origin, literal(pool.multiplier), pool.result.zero);
  site.call("pool_codes", {site.record("code_pool", description), site.in(0), site.out()});
  hold_result(pool.result, site);
}

}  // namespace circlet::c
