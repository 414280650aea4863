// Covers a contraction with register tiles. Rows are listed in offset tables, so a tile may span image rows or images.
#include "gemm/contraction.h"

#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gemm/contraction.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "gemm/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace circlet::kernels::HWY_NAMESPACE {
namespace {

// A tile, a row of b and a broadcast must fit the vector registers, and a pointer a row the general ones.
constexpr int vector_registers = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64 ? 32 : 16;
constexpr int max_width = vector_registers / 8;
constexpr int max_height = 8;
constexpr int tallest(int width) { return std::min(max_height, (vector_registers - width - 1) / width); }

// AVX-512 masks cost nothing, so one kernel serves whole and ragged panels.
constexpr bool always_masked = HWY_TARGET == HWY_AVX3;
constexpr bool ever_masked = lanes > 1;

using TileKernel = void (*)(const Panel&, const Index*, const Index*, Index);

template <bool Ragged, int... Slot>
constexpr std::array<TileKernel, sizeof...(Slot)> list_kernels(std::integer_sequence<int, Slot...> /*slots*/) {
  return {Tile<std::min(Slot % max_height + 1, tallest(Slot / max_height + 1)), Slot / max_height + 1, Ragged>::run...};
}

TileKernel tile_kernel(int height, int width, bool ragged) {
  constexpr auto slots = std::make_integer_sequence<int, max_width * max_height>{};
  static constexpr std::array kernels{list_kernels<always_masked>(slots), list_kernels<ever_masked>(slots)};
  return kernels[ragged][(width - 1) * max_height + height - 1];
}

// Writes first, first + step, ... in whole vectors: with few channels, a row's offsets rival its products in cost.
class Ramp {
 public:
  explicit Ramp(Index step) : offsets_(hn::Zero(tag)), advance_(hn::Set(tag, step * width)) {
    CIRCLET_UNROLLED for (Index i = 1; i < width; ++i) {
      offsets_ = hn::Add(offsets_, hn::IfThenZeroElse(hn::FirstN(tag, i), hn::Set(tag, step)));
    }
  }

  void write(Index first, Index count, Index* to) const {
    auto values = hn::Add(hn::Set(tag, first), offsets_);
    for (Index i = 0; i < count; i += width, values = hn::Add(values, advance_)) hn::StoreU(values, tag, to + i);
  }

 private:
  static constexpr hn::ScalableTag<Index> tag{};
  static constexpr Index width = hn::MaxLanes(tag);
  hn::Vec<hn::ScalableTag<Index>> offsets_, advance_;
};

// The offsets of a run of rows, which share each panel of b while it is in the cache.
struct RowTable {
  static constexpr int capacity = 192;
  int count;
  Index in_a[capacity + lanes];
  Index in_c[capacity + lanes];

  RowTable(const Nest& rows, Range range) : count(range.size()) {
    const auto [outer, middle, inner] = rows;
    const Ramp a_ramp(inner.in_a), c_ramp(inner.in_other);
    Index i = 0, j = 0, k = range.begin;
    if (k >= inner.extent) {
      i = k / inner.extent / middle.extent;
      j = k / inner.extent % middle.extent;
      k %= inner.extent;
    }
    for (Index row = 0; row < range.size(); k = 0) {
      const Index length = std::min(range.size() - row, inner.extent - k);
      a_ramp.write(i * outer.in_a + j * middle.in_a + k * inner.in_a, length, in_a + row);
      c_ramp.write(i * outer.in_other + j * middle.in_other + k * inner.in_other, length, in_c + row);
      row += length;
      if (++j == middle.extent) j = 0, ++i;
    }
  }
};

// Tiles differ in height by one row at most: a short last tile would wait on the latency of its few sums.
void cover_panel(const Panel& panel, int width, const RowTable& rows) {
  const bool ragged = panel.last_lanes != lanes;
  const int tiles = (rows.count + tallest(width) - 1) / tallest(width);
  const int height = rows.count / tiles;
  const int taller = rows.count % tiles;
  if (taller > 0) tile_kernel(height + 1, width, ragged)(panel, rows.in_a, rows.in_c, taller);
  const int done = taller * (height + 1);
  tile_kernel(height, width, ragged)(panel, rows.in_a + done, rows.in_c + done, tiles - taller);
}

// Two middling panels are faster than a full one and a thin one.
int next_width(Index columns_left) {
  const Index vectors = (columns_left + lanes - 1) / lanes;
  if (vectors <= max_width) return vectors;
  return vectors < 2 * max_width ? (vectors + 1) / 2 : max_width;
}

}  // namespace

void contract_part(const Contraction& work, Part part) {
  const Nest rows = merged(work.rows), depth = merged(work.depth);
  const Block block = block_of(part, size_of(rows), work.columns);
  const bool has_depth = size_of(depth) > 0;
  const bool looks_ahead = work.upcoming[0].rows + work.upcoming[1].rows > 0;
  const Index tiles = block.rows.size() * block.columns.size() / (tallest(max_width) * max_width * lanes);
  Prefetcher upcoming(work.upcoming, tiles);
  // The hardware follows rows of c that lie one after another.
  const bool prefetches_c = work.columns > max_width * lanes || (looks_ahead && rows[2].in_other > work.columns);
  for (Index row = block.rows.begin; row < block.rows.end; row += RowTable::capacity) {
    const RowTable table(rows, {row, std::min(block.rows.end, row + RowTable::capacity)});
    for (Index column = block.columns.begin; column < block.columns.end;) {
      const Index left = block.columns.end - column;
      const int width = next_width(left);
      const Panel panel{.depth = depth,
                        .has_depth = has_depth,
                        .a = work.a,
                        .b = has_depth ? work.b + column : nullptr,
                        .c = work.c + column,
                        .epilogue = shifted(work.epilogue, column, column),
                        .prefetched = prefetches_c ? work.c + column : nullptr,
                        .upcoming = looks_ahead ? &upcoming : nullptr,
                        .clamps = work.epilogue.clamp.active(),
                        .last_lanes = static_cast<std::uint8_t>(std::min(lanes, left - (width - 1) * lanes))};
      cover_panel(panel, width, table);
      column += width * lanes;
    }
  }
}

Index target_lanes() { return lanes; }
Index target_tile_columns() { return max_width * lanes; }

}  // namespace circlet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace circlet::kernels {

HWY_EXPORT(contract_part);
HWY_EXPORT(target_lanes);
HWY_EXPORT(target_tile_columns);

void contract(const Contraction& work, Part part) { HWY_DYNAMIC_DISPATCH(contract_part)(work, part); }

Index vector_lanes() { return HWY_DYNAMIC_DISPATCH(target_lanes)(); }

Index tile_columns() { return HWY_DYNAMIC_DISPATCH(target_tile_columns)(); }

}  // namespace circlet::kernels
#endif
