// Kernels that bring values into a graph and take them out: constants, variables, state, samples and their cache.
#include <cstring>

#include "backends/cpu/kernels.h"
#include "kernels/copy.h"
#include "primitives/sample_cache.h"
#include "primitives/state.h"

namespace circlet::cpu {
namespace {

template <class T>
Kernel tabulating(const std::function<T(Index)>& formula, Index count) {
  return [&formula, count](const Call& call) {
    const auto [begin, end] = call.part.of(count);
    for (Index i = begin; i < end; ++i) call.out<T>()[i] = formula(i);
  };
}

// This thread's part of a value of one run.
void copy_part(const Call& call, const std::byte* from, std::byte* to, Index bytes) {
  const auto [begin, end] = call.part.of(bytes, kernels::cache_line_floats * bytes_of(Element::Real));
  if (from != to) std::copy(from + begin, from + end, to + begin);
}

Kernel copying_input(Index bytes) {
  return [bytes](const Call& call) { copy_part(call, call.inputs[0].data, call.output.data, bytes); };
}

Kernel writing_part(const Shape& part, const Shape& room) {
  const Shape strides = dense_strides(room);
  const Nest nest{Strided{part, strides}, Strided::whole(part)};
  return [loop = nest.for_samples(1, {}), part, room, strides](const Call& call) {
    const auto [begin, end] = call.part.of(call.samples);
    for (Index sample = begin; sample < end; ++sample) {
      auto* to = reinterpret_cast<float*>(call.inputs[1].data);
      for (std::size_t axis = 0; axis < room.size(); ++axis) {
        to += std::clamp<Index>(call.in<Index>(2, sample)[axis], 0, room[axis] - part[axis]) * strides[axis];
      }
      kernels::copy(loop, to, call.in(0, sample));
    }
  };
}

}  // namespace

Kernel kernel_for(const prim::Constant& constant, Site site) {
  return with_type(site.node.element, [&]<class T>(T) {
    return [&constant, count = site.node.count()](const Call& call) {
      const kernels::Range range = call.part.of(count, 16);
      if (range.size() == 0) return;
      const std::byte* from = constant.bytes.data() + range.begin * bits_per_element(constant.type) / 8;
      decode(constant.type, from, std::span(call.out<T>() + range.begin, range.size()));
    };
  });
}

kernels::PackedMatrix packed_input(const Packed& packed, const Call& call, int input) {
  kernels::PackedMatrix matrix = packed.matrix;
  matrix.data = call.in<std::byte>(input) + packed.data_offset();
  if (packed.groups > 0) matrix.scales = call.in(packed.scales_lead ? input : static_cast<int>(call.inputs.size()) - 1);
  if (packed.has_zero_points) matrix.zero_points = matrix.scales + packed.groups;
  return matrix;
}

Kernel kernel_for(const prim::Unpack& unpack, Site /*site*/) {
  return [&packed = unpack.packed](const Call& call) {
    const kernels::Range rows = call.part.of(packed.matrix.rows);
    const Index columns = packed.matrix.columns;
    kernels::unpack(packed_input(packed, call, 0), rows, {0, columns}, call.out() + rows.begin * columns, columns);
  };
}

Kernel kernel_for(const prim::Table& table, Site site) {
  return table.real ? tabulating(table.real, site.node.count()) : tabulating(table.integer, site.node.count());
}

Kernel kernel_for(const prim::Variable& /*variable*/, Site site) {
  return [count = site.node.count()](const Call& call) {
    const auto [begin, end] = call.part.of(count);
    if (call.inputs.empty()) {
      std::fill(call.out() + begin, call.out() + end, 0.0F);
    } else if (call.in(0) != call.out()) {
      std::copy(call.in(0) + begin, call.in(0) + end, call.out() + begin);
    }
  };
}

Kernel kernel_for(const prim::State& /*state*/, Site site) { return copying_input(site.node.bytes()); }

Kernel kernel_for(const prim::Recall& /*recall*/, Site site) { return copying_input(site.node.bytes()); }

Kernel kernel_for(const prim::Carry& /*carry*/, Site site) {
  if (carries_part(site.node)) return writing_part(site.input(0).shape, site.input(1).shape);
  return [bytes = site.input(1).bytes()](const Call& call) {
    copy_part(call, call.inputs[0].data, call.inputs[1].data, bytes);
  };
}

Kernel kernel_for(const prim::Argument& argument, Site /*site*/) {
  return [argument](const Call& call) {
    if (call.part.index == 0) *call.out() = call.host->argument<float>(argument.slot);
  };
}

Kernel kernel_for(const prim::Input& input, Site site) {
  return with_type(site.node.element, [&]<class T>(T) {
    return [port = input.port](const Call& call) {
      const Host& host = *call.host;
      const auto [begin, end] = call.part.of(call.samples);
      for (Index run = begin; run < end; ++run) {
        host.batch->read_input(port, host.first_run + run, std::span(call.out<T>(run), call.output.stride));
      }
    };
  });
}

Kernel kernel_for(const prim::Target& target, Site /*site*/) {
  return [&target](const Call& call) {
    const Host& host = *call.host;
    const auto [begin, end] = call.part.of(call.samples);
    for (Index run = begin; run < end; ++run) {
      host.batch->read_target(target.name, host.first_run + run, std::span(call.out(run), call.output.stride));
    }
  };
}

Kernel kernel_for(const prim::Output& output, Site site) {
  return with_type(site.input(0).element, [&]<class T>(T) {
    return [port = output.port, count = site.input(0).count()](const Call& call) {
      const Host& host = *call.host;
      const auto [begin, end] = call.part.of(call.samples);
      for (Index run = begin; run < end; ++run) {
        host.sink->write(port, host.first_run + run, std::span(call.in<T>(0, run), count));
      }
    };
  });
}

Kernel kernel_for(const prim::Cache& /*cache*/, Site /*site*/) { return do_nothing; }

Kernel kernel_for(const prim::Cached& cached, Site site) {
  return [cached, bytes = site.node.bytes()](const Call& call) {
    const Host& host = *call.host;
    const auto use = host.argument<CacheUse>(cached.use_slot);
    const auto [begin, end] = call.part.of(call.samples);
    for (Index run = begin; run < end; ++run) {
      const std::byte* from = call.inputs[0].data + run * bytes;
      if (use != CacheUse::Bypass) {
        std::byte* stored = call.inputs[1].data + host.batch->first_sample_of(host.first_run + run) * bytes;
        if (use == CacheUse::Fill) std::memcpy(stored, from, bytes);
        from = stored;
      }
      std::memmove(call.output.data + run * bytes, from, bytes);
    }
  };
}

}  // namespace circlet::cpu
