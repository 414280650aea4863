// Kernels of the functions of one, two or three elements.
#include <array>

#include "backends/cpu/kernels.h"
#include "kernels/bit_mask.h"

namespace circlet::cpu {

Kernel kernel_for(const prim::Unary& unary, Site site) {
  return [&unary, count = site.node.count()](const Call& call) {
    const auto [begin, end] = call.part.of(call.samples * count, kernels::cache_line_floats);
    kernels::unary(unary.function, end - begin, call.in(0) + begin, call.out() + begin);
  };
}

Kernel kernel_for(const prim::UnaryGradient& gradient, Site site) {
  return [&gradient, count = site.node.count()](const Call& call) {
    const auto [begin, end] = call.part.of(call.samples * count, kernels::cache_line_floats);
    kernels::unary_gradient(gradient.function, end - begin, call.in(1) + begin, call.in(0) + begin, call.out() + begin);
  };
}

Kernel kernel_for(const prim::Binary& binary, Site site) {
  const Shape& shape = binary.shape;
  const Nest nest{Strided::whole(shape), Strided::spread(site.input(0).shape, shape),
                  Strided::spread(site.input(1).shape, shape)};
  if (site.node.element == Element::Integer) {
    return [function = binary.function, nest](const Call& call) {
      kernels::binary(function, loop_for(nest, call), call.out<Index>(), call.in<Index>(0), call.in<Index>(1));
    };
  }
  return [function = binary.function, nest](const Call& call) {
    kernels::binary(function, loop_for(nest, call), call.out(), call.in(0), call.in(1), call.epilogue.clamp);
  };
}

Kernel kernel_for(const prim::Select& /*select*/, Site site) {
  const auto operand = [&](int position) { return Strided::spread(site.input(position).shape, site.node.shape); };
  const Nest nest{Strided::whole(site.node.shape), operand(0), operand(1), operand(2)};
  return with_type(site.node.element, [&]<class T>(T) {
    return [nest](const Call& call) {
      kernels::select(loop_for(nest, call), call.out<T>(), call.in(0), call.in<T>(1), call.in<T>(2));
    };
  });
}

Kernel kernel_for(const prim::Convert& /*convert*/, Site site) {
  const Node& source = site.input(0);
  return with_type(site.node.element, [&]<class T>(T) {
    return [type = source.storage(), size = source.element_bytes(), count = source.count()](const Call& call) {
      const kernels::Range range = call.part.of(call.samples * count);
      decode(type, call.inputs[0].data + range.begin * size, std::span(call.out<T>() + range.begin, range.size()));
    };
  });
}

Kernel kernel_for(const prim::Narrow& narrow, Site site) {
  return with_type(site.node.element, [&]<class T>(T) {
    return [type = narrow.type, count = site.node.count()](const Call& call) {
      constexpr Index chunk = 256;
      std::array<std::byte, chunk * sizeof(Index)> stored{};
      const kernels::Range range = call.part.of(call.samples * count, chunk);
      for (Index first = range.begin; first < range.end; first += chunk) {
        const auto size = static_cast<std::size_t>(std::min(chunk, range.end - first));
        encode(type, std::span(call.in<T>(0) + first, size), stored.data());
        decode(type, stored.data(), std::span(call.out<T>() + first, size));
      }
    };
  });
}

Kernel kernel_for(const prim::PackMask& mask, Site site) {
  return [open = mask.open, count = site.input(0).count()](const Call& call) {
    const auto [begin, end] = call.part.of(count, kernels::mask_word_bits);
    for (Index sample = 0; sample < call.samples; ++sample) {
      kernels::pack_mask(open, end - begin, call.in(0, sample) + begin,
                         call.out<std::uint32_t>(sample) + begin / kernels::mask_word_bits);
    }
  };
}

Kernel kernel_for(const prim::ApplyMask& /*mask*/, Site site) {
  return [count = site.node.count()](const Call& call) {
    const auto [begin, end] = call.part.of(count, kernels::mask_word_bits);
    for (Index sample = 0; sample < call.samples; ++sample) {
      kernels::apply_mask(end - begin, call.in<std::uint32_t>(1, sample) + begin / kernels::mask_word_bits,
                          call.in(0, sample) + begin, call.out(sample) + begin);
    }
  };
}

}  // namespace circlet::cpu
