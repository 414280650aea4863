// The C form of fake quantization, for activations and for trained weights. Ranges never move on a device.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "backends/c/emitters.h"
#include "passes/integer_forms.h"
#include "quantize/scheme/trained_params.h"

namespace circlet::c {
namespace {

// A weight_channels, and the table of each channel's steps. The node's second input has the file's extremes.
std::vector<std::string> channel_arguments(const prim::RoundWeights& round, Site& site) {
  const ChannelQuantParams& list = round.channels;
  const WeightChannels channels(list, site.input(0).count(), round.follows);
  const std::span<const std::byte> extremes = site.known(site.node.inputs[1]).value();
  std::vector<float> numbers;
  for (Index channel = 0; channel < channels.size(); ++channel) {
    std::array<float, 2> stored{};
    std::memcpy(stored.data(), &extremes[channel * sizeof stored], sizeof stored);
    const auto [qparams, reach, least_width] = channels.kept_qparams({stored[0], stored[1]}, channel);
    const kernels::Steps steps = qparams.steps();
    numbers.insert(numbers.end(), {steps.step, steps.least, steps.most, reach.low, reach.high, least_width});
  }
  return {site.record("weight_channels",
                      fmt::format("{{{}, {}, {}, {:d}, {:d}, {:d}}}", site.input(0).count(), channels.size(), list.run,
                                  list.is_symmetric(), round.follows, list.are_blocks)),
          site.table("steps", TensorType::Float32, std::as_bytes(std::span(numbers)))};
}

}  // namespace

void emit(const prim::Round& round, Site& site) {
  const kernels::Steps steps = round.qparams.steps();
  const auto in_steps = [&](float bound) {
    return literal(std::clamp(bound * (1 / steps.step), steps.least, steps.most));
  };
  site.call("round_to_steps", {literal(site.node.count()), site.in(0), literal(steps.step),
                               in_steps(round.activation.low), in_steps(round.activation.high), site.out()});
}

// As pass_gradients_inward() makes it. An end at which the activation function holds a value passes nothing.
void emit(const prim::RangeGate& gate, Site& site) {
  const kernels::Clamp &open = gate.of.open, &activation = gate.of.activation;
  const float half_step = gate.of.qparams.scale / 2, low = open.low + half_step, high = open.high - half_step;
  site.call("gate_inward", {site.train_call(), literal(site.node.count()), site.in(0), site.in(1), literal(low),
                            activation.low < open.low - half_step ? "1" : "0", literal(high),
                            activation.high > open.high + half_step ? "1" : "0", site.out()});
}

void emit(const prim::RoundRows& round, Site& site) {
  site.call("round_rows", {literal(site.node.count() / round.length), literal(round.length),
                           round.is_symmetric ? "1" : "0", site.in(0), site.out()});
}

void emit(const prim::PackRounded& pack, Site& site) {
  const QuantParams& qparams = pack.of.qparams;
  const std::vector<std::string> arguments{literal(site.node.count()),
                                           site.in(0),
                                           literal(qparams.scale),
                                           literal(Index{zero_byte(qparams)}),
                                           literal(qparams.codes.most - qparams.codes.least),
                                           site.out()};
  pack.refuses_nan ? site.checked_call("pack_steps", arguments) : site.call("pack_steps", arguments);
}

void emit(const prim::UnpackRounded& unpack, Site& site) {
  const QuantParams& qparams = unpack.of.qparams;
  site.call("unpack_steps", {literal(site.node.count()), site.in(0), literal(qparams.scale),
                             literal(Index{zero_byte(qparams)}), site.out()});
}

void emit(const prim::RoundWeights& round, Site& site) {
  std::vector<std::string> arguments = channel_arguments(round, site);
  arguments.insert(arguments.end(), {site.in(0), site.out()});
  site.call("round_weights", arguments);
}

void emit(const prim::PackWeights& pack, Site& site) {
  std::vector<std::string> arguments = channel_arguments(pack.of, site);
  if (pack.packed.scales_lead) {
    arguments.insert(arguments.end(), {site.in(0), site.out()});
    site.call("pack_weights", arguments);
    return;
  }
  std::vector<std::byte> zero_points;
  zero_points.reserve(pack.of.channels.qparams_list.size());
  for (const QuantParams& qparams : pack.of.channels.qparams_list) {
    zero_points.push_back(static_cast<std::byte>(qparams.zero_point));
  }
  arguments.insert(arguments.end(),
                   {site.table("zero_points", TensorType::UInt8, zero_points), site.in(0), "(uint8_t*)" + site.out()});
  site.checked_call("encode_weights", arguments);
}

}  // namespace circlet::c
