// Kernels that move elements without arithmetic, or add them up where they land on one another.
#include "backends/cpu/kernels.h"
#include "kernels/copy.h"
#include "kernels/reduce.h"

namespace circlet::cpu {
namespace {

template <class T>
void copy_pieces(const std::vector<Nest>& nests, const Call& call) {
  for (int i = 0; i < std::ssize(nests); ++i) {
    kernels::Loop loop = nests[i].for_samples(call.samples, {call.output.stride, call.inputs[i].stride});
    if (call.part.count > 1) loop.narrow(call.part);
    kernels::copy(loop, call.out<T>(), call.in<T>(i));
  }
}

// Pieces overwrite the fill, so threads can share this only by samples.
template <class T>
void fill_and_place(const prim::Assembly& assembly, const std::vector<Nest>& nests, Index count, const Call& call) {
  const kernels::Range samples = call.part.of(call.samples);
  if (samples.size() == 0) return;
  T* out = call.out<T>(samples.begin);
  std::fill_n(out, count * samples.size(), static_cast<T>(assembly.fill));
  for (int i = 0; i < std::ssize(nests); ++i) {
    const kernels::Loop loop = nests[i].for_samples(samples.size(), {call.output.stride, call.inputs[i].stride});
    const T* in = call.in<T>(i, samples.begin);
    assembly.adds ? kernels::reduce(kernels::Reduction::Sum, loop, out, in) : kernels::copy(loop, out, in);
  }
}

void check_indexes(const prim::Gather& at, const Index* indexes, Index sample) {
  const Index* end = indexes + at.batch * at.picks;
  const Index* bad = std::find_if(indexes, end, [&](Index index) { return index < 0 || index >= at.rows; });
  if (bad == end) return;
  throw SampleFault{sample, fmt::format("the index is {}; expected one from 0 to {}", *bad, at.rows - 1)};
}

// The table's row for each row of the picked elements.
Index table_row(const prim::Gather& at, const Index* indexes, Index picked_row) {
  const Index slab = picked_row / at.picks;
  return slab * at.rows + indexes[slab / at.outer * at.picks + picked_row % at.picks];
}

template <class T>
void gather_rows(const prim::Gather& at, const Call& call, Index sample) {
  const auto [begin, end] = call.part.of(at.batch * at.outer * at.picks);
  for (Index row = begin; row < end; ++row) {
    const T* from = call.in<T>(0, sample) + table_row(at, call.in<Index>(1, sample), row) * at.inner;
    std::copy_n(from, at.inner, call.out<T>(sample) + row * at.inner);
  }
}

void gather_packed_rows(const prim::Gather& at, const Call& call, Index sample) {
  const kernels::PackedMatrix table = packed_input(*at.packed, call, 0);
  const Index height = at.inner / table.columns;  // of one pick, in the matrix's rows
  const auto [begin, end] = call.part.of(at.batch * at.outer * at.picks);
  for (Index row = begin; row < end; ++row) {
    const Index first = table_row(at, call.in<Index>(1, sample), row) * height;
    kernels::unpack(table, {first, first + height}, {0, table.columns}, call.out(sample) + row * at.inner,
                    table.columns);
  }
}

// Each thread owns a run of the table's rows, so repeated indexes add up in a fixed order.
template <class T>
void scatter_rows(const prim::Gather& at, const Call& call, Index sample) {
  const auto [begin, end] = call.part.of(at.batch * at.outer * at.rows);
  T* table = call.out<T>(sample);
  if (!call.accumulate && (sample == 0 || call.output.stride != 0)) {
    std::fill(table + begin * at.inner, table + end * at.inner, T{});
  }
  kernels::Loop along_row;
  along_row.append({at.inner, {1, 1}});
  for (Index row = 0; row < at.batch * at.outer * at.picks; ++row) {
    const Index target = table_row(at, call.in<Index>(1, sample), row);
    if (target < begin || target >= end) continue;
    const T* from = call.in<T>(0, sample) + row * at.inner;
    if (at.inner == 1 && std::is_floating_point_v<T>) {
      table[target] += *from;
    } else {
      kernels::reduce(kernels::Reduction::Sum, along_row, table + target * at.inner, from);
    }
  }
}

}  // namespace

Kernel kernel_for(const prim::Reshape& /*reshape*/, Site /*site*/) { return do_nothing; }

Kernel kernel_for(const prim::View& view, Site site) {
  const Nest nest{Strided::whole(view.window.shape), view.window};
  return with_type(site.node.element, [&]<class T>(T) {
    return [nest](const Call& call) { kernels::copy(loop_for(nest, call), call.out<T>(), call.in<T>(0)); };
  });
}

Kernel kernel_for(const prim::Assembly& assembly, Site site) {
  std::vector<Nest> nests;
  nests.reserve(assembly.places.size());
  for (const Strided& place : assembly.places) nests.push_back({place, Strided::whole(place.shape)});
  return with_type(site.node.element, [&]<class T>(T) {
    return [&assembly, nests, count = site.node.count()](const Call& call) {
      assembly.is_covered ? copy_pieces<T>(nests, call) : fill_and_place<T>(assembly, nests, count, call);
    };
  });
}

Kernel kernel_for(const prim::Gather& gather, Site site) {
  return with_type(site.node.element, [&]<class T>(T) {
    const auto move_rows = gather.packed ? gather_packed_rows : gather.scatters ? scatter_rows<T> : gather_rows<T>;
    return [&gather, move_rows](const Call& call) {
      for (Index sample = 0; sample < call.samples; ++sample) {
        check_indexes(gather, call.in<Index>(1, sample), sample);
        move_rows(gather, call, sample);
      }
    };
  });
}

}  // namespace circlet::cpu
