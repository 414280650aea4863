// Kernels of fake quantization, for activations and for trained weights.
#include "backends/cpu/kernels.h"
#include "quantize/scheme/trained_params.h"

namespace circlet::cpu {
namespace {

QuantParams current_qparams(const prim::Round& round, const float* spans) {
  const Index row = round.range->row;
  return qparams_in_span(round.qparams, {spans[2 * row], spans[2 * row + 1]});
}

// Evenly spread over -0.5 to 0.5.
float place_in_step(Index element) {
  auto bits = static_cast<std::uint32_t>(element + 1) * 0x9E3779B1U;
  bits = (bits ^ bits >> 15) * 0x85EBCA77U;
  return static_cast<float>((bits ^ bits >> 13) >> 8) * 0x1p-24F - 0.5F;
}

}  // namespace

Kernel kernel_for(const prim::Round& round, Site site) {
  return [&round, count = site.node.count()](const Call& call) {
    const auto [begin, end] = call.part.of(call.samples * count, kernels::cache_line_floats);
    const QuantParams qparams = round.range ? current_qparams(round, call.in(1)) : round.qparams;
    const kernels::Extremes seen =
        round_to_steps(qparams.steps(), round.activation, end - begin, call.in(0) + begin, call.out() + begin);
    if (!round.range) return;
    double* maxima = &call.host->slots[round.range->extremes_slot];
    maxima[0] = std::max<double>(maxima[0], -seen.low);
    maxima[1] = std::max<double>(maxima[1], seen.high);
  };
}

Kernel kernel_for(const prim::RangeGate& gate, Site site) {
  return [&round = gate.of, count = site.node.count()](const Call& call) {
    const auto [begin, end] = call.part.of(call.samples * count, kernels::cache_line_floats);
    const auto [low, high] = current_qparams(round, call.in(2)).span();
    const kernels::Pressure met =
        kernels::gate_saturated({round.open, {low, high}, round.range->passes_inward}, end - begin, call.in(1) + begin,
                                call.in(0) + begin, call.out() + begin);
    double* sum = &call.host->slots[round.range->pressure_slot];
    for (const double figure : {met.low.outward, met.low.power, met.high.outward, met.high.power, met.power}) {
      *sum++ += figure;
    }
  };
}

Kernel kernel_for(const prim::ChannelExtremes& extremes, Site site) {
  return [channels = WeightChannels(extremes.qparams_list, site.input(0).count(), false)](const Call& call) {
    const auto [begin, end] = call.part.of(channels.size());
    for (Index channel = begin; channel < end; ++channel) {
      const auto [low, high] = channels.extremes(call.in(0), channel);
      call.out()[2 * channel] = low;
      call.out()[2 * channel + 1] = high;
    }
  };
}

Kernel kernel_for(const prim::SpreadWeights& spread, Site site) {
  return [&spread, channels = WeightChannels(spread.qparams_list, site.node.count(), false)](const Call& call) {
    const auto [begin, end] = call.part.of(channels.size());
    const float* stored = call.in(0);
    float* moved = call.out();
    for (Index channel = begin; channel < end; ++channel) {
      const float width = spread.share * spread.qparams_list.qparams_list[channel].scale;
      channels.for_each_run(channel, [&](Index first, Index run) {
        for (Index i = first; i < first + run; ++i) moved[i] = stored[i] + width * place_in_step(i);
      });
    }
  };
}

Kernel kernel_for(const prim::RoundWeights& round, Site site) {
  return [channels = WeightChannels(round.qparams_list, site.node.count(), round.follows)](const Call& call) {
    const auto [begin, end] = call.part.of(channels.size());
    for (Index channel = begin; channel < end; ++channel) {
      const kernels::Extremes stored{call.in(1)[2 * channel], call.in(1)[2 * channel + 1]};
      const kernels::Steps steps = channels.trained_qparams(call.in(0), stored, channel).steps();
      channels.for_each_run(channel, [&](Index first, Index run) {
        round_to_steps(steps, {}, run, call.in(0) + first, call.out() + first);
      });
    }
  };
}

}  // namespace circlet::cpu
