// The C form of the layers that compute on codes.
#include <fmt/ranges.h>

#include <algorithm>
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

// A window that covers its one image makes a dense layer.
bool is_one_row(const prim::IntegerLayer& integer) {
  const kernels::Window& w = integer.layer.window;
  return integer.layer.kind != IntegerLayer::Depthwise && integer.batch * w.out_h * w.out_w == 1 &&
         w.kernel_h == w.in_h && w.kernel_w == w.in_w && w.dilation_h * w.dilation_w == 1 &&
         w.pad_top + w.pad_left == 0;
}

// In words: the taps or the patches, then a trained bias's sums, and then 4-bit weights that have been widened.
struct LayerScratch {
  LayerScratch(const prim::IntegerLayer& integer, const Graph& graph, const Node& node) {
    const IntegerLayer& layer = integer.layer;
    const Index depth = layer.depth(), channels = layer.out_channels;
    const bool is_depthwise = layer.kind == IntegerLayer::Depthwise;
    sums = is_depthwise ? 2 * depth : is_one_row(integer) ? 0 : (depth + 3) / 4 * 6;
    weights = sums + (node.fused.bias != no_node ? channels : 0);
    if (graph[filter_of(integer, graph, node).inputs[0]].bytes() < depth * channels) {
      widened_channels = is_depthwise ? channels : std::min<Index>(channels, is_one_row(integer) ? 2 : 8);
    }
    words = weights + (widened_channels * depth + 3) / 4;
  }

  Index sums = 0, weights = 0, words = 0;
  Index widened_channels = 0;  // at a time; none if the weights are bytes
};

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

std::string layer_biases(const LayerFilter& stored, const LayerScratch& scratch, Site& site) {
  const Index channels = stored.filter.layer.out_channels;
  if (site.node.fused.bias != no_node) {
    const std::vector<float> steps = sum_steps(stored, site);
    std::string sums = fmt::format("(int32_t*){} + {}", site.scratch(), scratch.sums);
    site.call("round_biases", {literal(channels), site.read(site.node.fused.bias),
                               site.table("bias_steps", TensorType::Float32, std::as_bytes(std::span(steps))), sums});
    return sums;
  }
  const std::vector<std::byte> zeros(4 * channels);
  return site.table("biases", TensorType::Int32,
                    stored.inputs.size() > 2 ? site.known(stored.inputs[2]).value() : std::span(zeros));
}

std::string layer_multipliers(const LayerFilter& stored, Site& site) {
  std::vector<float> multipliers = sum_steps(stored, site);
  for (float& multiplier : multipliers) multiplier /= stored.filter.output_scale;
  return site.table("multipliers", TensorType::Float32, std::as_bytes(std::span(multipliers)));
}

std::string layer_record(const prim::IntegerLayer& integer, Site& site) {
  const IntegerLayer& layer = integer.layer;
  const bool is_row = is_one_row(integer);
  return site.record(
      "code_layer",
      fmt::format("{{{}, {}, {}, {}, {}, {}, {}}}",
                  code_window(is_row ? kernels::Window{} : layer.window, integer.batch),
                  is_row ? layer.depth() : layer.in_channels, layer.out_channels, layer.out_channels, layer.input_zero,
                  (layer.has_signed_weights ? 0 : 128) - layer.weight_zero, layer.result.zero));
}

// `weights` points to signed bytes, or to pairs of 4-bit codes.
void call_layer(const prim::IntegerLayer& integer, const std::string& weights, Site& site) {
  const IntegerLayer& layer = integer.layer;
  const LayerFilter stored = filter_of(integer, site.graph, site.node);
  const LayerScratch scratch(integer, site.graph, site.node);
  const bool widens = scratch.widened_channels > 0;
  const std::string widened = widens ? fmt::format("(int8_t*){} + {}", site.scratch(), 4 * scratch.weights) : "";
  std::vector<std::string> arguments{layer_record(integer, site),
                                     site.in(0),
                                     widens ? weights : "(const int8_t*)" + weights,
                                     layer_biases(stored, scratch, site),
                                     layer_multipliers(stored, site),
                                     site.out()};
  if (layer.kind == IntegerLayer::Depthwise) {
    if (widens) {
      site.call("widen_nibbles", {weights, "0", literal(layer.depth() * layer.out_channels), widened});
      arguments[2] = widened;
    }
    const bool multiplies = layer.out_channels > layer.in_channels;
    arguments.insert(arguments.end(),
                     {site.scratch(), site.routine(multiplies ? "multiplied_pixel" : "depthwise_pixel")});
    site.call("depthwise_codes", arguments);
  } else if (widens) {
    arguments.insert(arguments.end(),
                     {is_one_row(integer) ? "NULL" : site.scratch(), literal(scratch.widened_channels), widened});
    site.call("convolve_nibbles", arguments);
  } else if (is_one_row(integer)) {
    site.call("multiply_codes", arguments);
  } else {
    arguments.push_back(site.scratch());
    site.call("convolve_codes", arguments);
  }
}

}  // namespace

Index scratch_for(const prim::IntegerLayer& layer, const Graph& graph, const Node& node, Index /*goal*/) {
  return LayerScratch(layer, graph, node).words;
}

// Signed weights are read as the file has them, so that a backward pass shares them in flash. Unsigned ones are moved
// by 128: at export if they are frozen, and otherwise in place, for the time of the call.
void emit(const prim::IntegerLayer& integer, Site& site) {
  const IntegerLayer& layer = integer.layer;
  const NodeId codes = filter_of(integer, site.graph, site.node).inputs[0];
  if (layer.has_signed_weights) {
    call_layer(integer, site.read(codes), site);
  } else if (const auto frozen = site.known(codes)) {
    std::vector<std::byte> moved(frozen->begin(), frozen->end());
    for (std::byte& code : moved) code ^= std::byte{0x80};
    call_layer(integer, site.table("weights", TensorType::Int8, moved), site);
  } else {
    const std::vector<std::string> all{literal(layer.depth() * layer.out_channels), "(uint8_t*)" + site.read(codes)};
    site.call("flip_codes", all);
    call_layer(integer, site.read(codes), site);
    site.call("flip_codes", all);
  }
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
