// Kernels of the layers that compute on codes.
#include <cstdint>

#include "backends/cpu/kernels.h"

namespace circlet::cpu {

Kernel kernel_for(const prim::InputCodes& input, Site site) {
  return [&input, count = site.node.count()](const Call& call) {
    const Host& host = *call.host;
    const auto [low, high] = input.qparams.span();
    const auto [begin, end] = call.part.of(call.samples);
    for (Index run = begin; run < end; ++run) {
      const std::span codes(call.out<std::uint8_t>(run), count);
      if (host.batch->read_codes(input.port, host.first_run + run, {low, high}, codes)) continue;
      host.batch->read_input(input.port, host.first_run + run, std::span(call.scratch, count));
      if (!pack_steps(input.qparams.steps(), count, call.scratch, codes.data())) refuse_nan(run);
    }
  };
}

Kernel kernel_for(const prim::IntegerFilter& filter, Site /*site*/) {
  return [&filter](const Call& call) {
    const kernels::StoredFilter stored{.weights = call.in<std::uint8_t>(0),
                                       .bias = call.inputs.size() > 2 ? call.in<std::byte>(2) : nullptr,
                                       .scales = call.in(1),
                                       .has_channel_scales = filter.has_channel_scales,
                                       .input_scale = filter.input_scale,
                                       .output_scale = filter.output_scale};
    prepare_integer_filter(filter.layer, stored, call.out<std::byte>(), call.part);
  };
}

Kernel kernel_for(const prim::IntegerLayer& layer, Site /*site*/) {
  return [&layer](const Call& call) {
    const kernels::IntegerOperands operands{.images = call.samples * layer.batch,
                                            .x = call.in<std::uint8_t>(0),
                                            .filter = call.in<std::byte>(1),
                                            .weights = call.inputs.size() > 2 ? call.in<std::uint8_t>(2) : nullptr,
                                            .y = call.out<std::uint8_t>(),
                                            .scratch = reinterpret_cast<std::byte*>(call.scratch),
                                            .scratch_goal = call.scratch_goal * bytes_of(Element::Real)};
    integer_layer(layer.layer, operands, call.part);
  };
}

Index scratch_for(const prim::IntegerLayer& layer, const Call& call) {
  const Index each = bytes_of(Element::Real);
  return (integer_layer_scratch(layer.layer, call.samples * layer.batch, call.scratch_goal * each) + each - 1) / each;
}

Kernel kernel_for(const prim::IntegerAdd& add, Site site) {
  return [&add, count = site.node.count()](const Call& call) {
    const auto [begin, end] = call.part.of(call.samples * count, 4 * kernels::cache_line_floats);
    integer_add(add.add, end - begin, call.in<std::uint8_t>(0) + begin, call.in<std::uint8_t>(1) + begin,
                call.out<std::uint8_t>() + begin);
  };
}

Kernel kernel_for(const prim::IntegerPool& pool, Site /*site*/) {
  return [&pool](const Call& call) {
    integer_pool(pool.pool, call.samples * pool.batch, call.in<std::uint8_t>(0), call.out<std::uint8_t>(), call.part);
  };
}

}  // namespace circlet::cpu
