// Kernels of fake quantization, for activations and for trained weights.
#include <algorithm>
#include <cmath>

#include "backends/cpu/kernels.h"
#include "quantize/scheme/trained_params.h"

namespace circlet::cpu {
namespace {

QuantParams current_qparams(const prim::Round& round, const float* spans) {
  const Index row = round.range->row;
  return qparams_in_span(round.qparams, {spans[2 * row], spans[2 * row + 1]});
}

// For a node whose second input holds the ranges.
kernels::Steps steps_for(const prim::Round& round, const Call& call) {
  return (round.range ? current_qparams(round, call.in(1)) : round.qparams).steps();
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
    const kernels::Extremes seen =
        round_to_steps(steps_for(round, call), round.activation, end - begin, call.in(0) + begin, call.out() + begin);
    if (!round.range) return;
    double* maxima = &call.host->slots[round.range->extremes_slot];
    maxima[0] = std::max<double>(maxima[0], -seen.low);
    maxima[1] = std::max<double>(maxima[1], seen.high);
  };
}

Kernel kernel_for(const prim::RoundRows& round, Site site) {
  const CodeRange bytes = code_range(TensorType::Int8);
  return [&round, codes = round.is_symmetric ? bytes.narrow() : bytes,
          rows = site.node.count() / round.length](const Call& call) {
    const auto [begin, end] = call.part.of(call.samples * rows);
    for (Index row = begin; row < end; ++row) {
      const float* x = call.in(0) + row * round.length;
      float* y = call.out() + row * round.length;
      if (const auto qparams = qparams_covering(kernels::extremes_of(round.length, x), codes, round.is_symmetric)) {
        round_to_steps(qparams->steps(), {}, round.length, x, y);
      } else if (y != x) {
        std::copy_n(x, round.length, y);  // zeros, or a row that has diverged
      }
    }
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
  return [channels = WeightChannels(extremes.channels, site.input(0).count(), false)](const Call& call) {
    const auto [begin, end] = call.part.of(channels.size());
    for (Index channel = begin; channel < end; ++channel) {
      const auto [low, high] = channels.extremes(call.in(0), channel);
      call.out()[2 * channel] = low;
      call.out()[2 * channel + 1] = high;
    }
  };
}

Kernel kernel_for(const prim::SpreadWeights& spread, Site site) {
  return [&spread, channels = WeightChannels(spread.channels, site.node.count(), false)](const Call& call) {
    const auto [begin, end] = call.part.of(channels.size());
    const float* stored = call.in(0);
    float* moved = call.out();
    for (Index channel = begin; channel < end; ++channel) {
      const float width = spread.share * spread.channels.qparams_list[channel].scale;
      channels.for_each_run(channel, [&](Index first, Index run) {
        for (Index i = first; i < first + run; ++i) moved[i] = stored[i] + width * place_in_step(i);
      });
    }
  };
}

Kernel kernel_for(const prim::RoundWeights& round, Site site) {
  return [channels = WeightChannels(round.channels, site.node.count(), round.follows)](const Call& call) {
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

Kernel kernel_for(const prim::PackWeights& pack, Site site) {
  return
      [&pack, channels = WeightChannels(pack.of.channels, site.input(0).count(), pack.of.follows)](const Call& call) {
        float* scales = call.out();
        float* zero_points = scales + channels.size();
        std::uint8_t* codes = call.out<std::uint8_t>() + pack.packed.data_offset();
        const auto [begin, end] = call.part.of(channels.size());
        for (Index channel = begin; channel < end; ++channel) {
          const kernels::Extremes stored{call.in(1)[2 * channel], call.in(1)[2 * channel + 1]};
          const kernels::Steps steps = channels.trained_qparams(call.in(0), stored, channel).steps();
          scales[channel] = steps.step;
          zero_points[channel] = -steps.least;
          channels.for_each_run(channel, [&](Index first, Index run) {
            // Divergence must not hide in the codes.
            if (!pack_steps(steps, run, call.in(0) + first, codes + first))
              scales[channel] = std::numeric_limits<float>::quiet_NaN();
          });
        }
      };
}

Kernel kernel_for(const prim::PackRounded& pack, Site site) {
  return [&pack, count = site.node.count()](const Call& call) {
    const auto [begin, end] = call.part.of(call.samples * count, 4 * kernels::cache_line_floats);
    const float* x = call.in(0);
    const bool are_numbers =
        pack_steps(steps_for(pack.of, call), end - begin, x + begin, call.out<std::uint8_t>() + begin);
    if (are_numbers || !pack.refuses_nan) return;
    refuse_nan((std::find_if(x + begin, x + end, [](float value) { return std::isnan(value); }) - x) / count);
  };
}

Kernel kernel_for(const prim::UnpackRounded& unpack, Site site) {
  return [&round = unpack.of, count = site.node.count()](const Call& call) {
    const Index all = call.samples * count;
    const kernels::Range share = call.part.of(all, kernels::cache_line_floats);
    const kernels::Steps steps = steps_for(round, call);
    const float zero_point = -steps.least;
    kernels::unpack({kernels::Packing::UInt8, 1, all, 0, all, call.in<std::byte>(0), &steps.step, &zero_point}, {0, 1},
                    share, call.out() + share.begin, all);
  };
}

}  // namespace circlet::cpu
