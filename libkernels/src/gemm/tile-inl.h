// The micro-kernel: a tile of c stays in registers while broadcasts of a multiply vectors of b.
#if defined(CIRCLET_TILE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CIRCLET_TILE_INL_H
#undef CIRCLET_TILE_INL_H
#else
#define CIRCLET_TILE_INL_H
#endif

#include "gemm/contraction.h"
#include "simd/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace circlet::kernels::HWY_NAMESPACE {

// Spreads the fetching of what is upcoming over so many tiles.
class Prefetcher {
 public:
  Prefetcher(const std::array<Upcoming, 2>& upcoming, Index tiles) : left_(upcoming[0]), then_(upcoming[1]) {
    const Index lines = lines_in(left_) + lines_in(then_);
    if (lines > 0) lines_per_tile_ = lines / std::max<Index>(tiles, 1) + 1;
  }

  HWY_NOINLINE void advance() {
    for (Index lines = lines_per_tile_; lines > 0;) {
      if (left_.rows == 0) {
        if (then_.rows == 0) return;
        left_ = then_;
        then_.rows = row_ = 0;
      }
      Index at = at_;
      for (; lines > 0 && at < left_.length; --lines, at += cache_line_floats) {
        __builtin_prefetch(left_.first + row_ + at, 0, 2);
      }
      at_ = at < left_.length ? at : 0;
      if (at >= left_.length) row_ += left_.stride, --left_.rows;
    }
  }

 private:
  static Index lines_in(const Upcoming& upcoming) {
    return upcoming.rows * ((upcoming.length + cache_line_floats - 1) / cache_line_floats);
  }

  Upcoming left_, then_;
  Index row_ = 0, at_ = 0;  // floats: to the next row of left_, and within it
  Index lines_per_tile_ = 0;
};

// The columns that one tile spans, for all rows.
struct Panel {
  const Nest& depth;
  bool has_depth;
  const float* a;
  const float* b;
  float* c;
  Epilogue epilogue;
  const float* prefetched;  // laid out as c: fetched while the sums run, unless null
  Prefetcher* upcoming;     // or null
  bool clamps;
  std::uint8_t last_lanes;  // columns in the last vector; a byte spares making its mask a range check
};

// Height rows of Width vectors. If Ragged, the last vector of a row is masked.
template <int Height, int Width, bool Ragged>
class Tile {
 public:
  // Computes `count` tiles. The tables give each row's offset in a and in c.
  static void run(const Panel& panel, const Index* a_rows, const Index* c_rows, Index count) {
    const Index last_lanes = panel.last_lanes;
    for (; count > 0; --count, a_rows += Height, c_rows += Height) {
      if (panel.upcoming) panel.upcoming->advance();
      Tile tile(last_lanes);
      if (panel.prefetched) prefetch(panel.prefetched, c_rows);
      if (panel.has_depth) tile.sum(panel, a_rows);
      tile.finish(panel, c_rows);
    }
  }

 private:
  HWY_INLINE explicit Tile(Index last_lanes) : last_lanes_(last_lanes) {
    CIRCLET_UNROLLED for (Vector& sum : sums_) sum = hn::Zero(floats);
  }

  static HWY_INLINE void prefetch(const float* from, const Index* c_rows) {
    CIRCLET_UNROLLED for (int r = 0; r < Height; ++r) {
      CIRCLET_UNROLLED for (int i = 0; i < Width * lanes; i += cache_line_floats)
          __builtin_prefetch(from + c_rows[r] + i);
    }
  }

  HWY_INLINE Vector read(const float* row, int vector) const {
    return Ragged && vector == Width - 1 ? load_first(row + vector * lanes, last_lanes_) : load(row + vector * lanes);
  }

  HWY_INLINE void write(Vector value, float* row, int vector) const {
    if (Ragged && vector == Width - 1) {
      store_first(value, row + vector * lanes, last_lanes_);
    } else {
      store(value, row + vector * lanes);
    }
  }

  // Calls body(row pointers, index in each row, row of b) at every Step-th depth, and `odd`, if given, where a run has
  // one depth left over. No loop may run zero times: a path around one makes the compiler copy or spill the tile.
  template <int Step, class Body, class... Odd>
  static HWY_INLINE void walk_depth(const Panel& panel, const Index* a_rows, Body body, Odd... odd) {
    const float* a[Height];
    CIRCLET_UNROLLED for (int r = 0; r < Height; ++r) a[r] = panel.a + a_rows[r];
    const Nest& depth = panel.depth;
    const Index a_step = depth[2].in_a, b_step = depth[2].in_other;
    Index i = 0;
    do {
      Index j = 0;
      do {
        Index in_a = i * depth[0].in_a + j * depth[1].in_a;
        const float* b = panel.b + i * depth[0].in_other + j * depth[1].in_other;
        Index left = depth[2].extent / Step;
        do {
          // Keeps one index for all rows. Left to rewrite the addresses, GCC runs out of registers.
          asm("" : "+r"(in_a), "+r"(b));
          body(a, in_a, b);
          in_a += Step * a_step;
          b += Step * b_step;
        } while (--left != 0);
        if (depth[2].extent % Step != 0) (odd(a, in_a, b), ...);
      } while (++j != depth[1].extent);
    } while (++i != depth[0].extent);
  }

  HWY_INLINE void sum(const Panel& panel, const Index* a_rows) {
#if HWY_TARGET == HWY_AVX3
    if constexpr (Width == 1) {
      const Stride& inner = panel.depth[2];
      if (inner.in_a == 1 && inner.extent >= 8 && last_lanes_ <= lanes / 2) {
        sum_side_by_side(panel, a_rows);
        return;
      }
      if (inner.in_a == 1 && inner.extent % 2 == 0 && inner.extent >= 16) {
        sum_in_pairs(panel, a_rows);
        return;
      }
    }
#endif
    walk_depth<1>(panel, a_rows, [&](const float* const* a, Index at, const float* b) HWY_ATTR {
      Vector right[Width];
      CIRCLET_UNROLLED for (int v = 0; v < Width; ++v) right[v] = read(b, v);
      CIRCLET_UNROLLED for (int r = 0; r < Height; ++r) {
        const Vector left = splat(a[r][at]);
        CIRCLET_UNROLLED for (int v = 0; v < Width; ++v) {
          sums_[r * Width + v] = hn::MulAdd(left, right[v], sums_[r * Width + v]);
        }
      }
    });
  }

#if HWY_TARGET == HWY_AVX3
  static HWY_INLINE Vector splat_pair(const float* pair) {
    double bits = 0;
    hwy::CopyBytes<sizeof bits>(pair, &bits);
    return hn::BitCast(floats, hn::Set(hn::ScalableTag<double>{}, bits));
  }

  // Columns that fill half a vector at most, as in a small model's first layer, get two lanes each: for even depths
  // and for odd ones.
  HWY_INLINE void sum_side_by_side(const Panel& panel, const Index* a_rows) {
    const IntegerVector lane = hn::Iota(integers, 0);
    const auto doubling = hn::IndicesFromVec(floats, hn::ShiftRight<1>(lane));
    const auto is_even = hn::RebindMask(floats, hn::Eq(hn::ShiftLeft<1>(hn::ShiftRight<1>(lane)), lane));
    const auto doubled = [&](const float* b) HWY_ATTR { return hn::TableLookupLanes(read(b, 0), doubling); };
    const Index b_step = panel.depth[2].in_other;
    walk_depth<2>(
        panel, a_rows,
        [&](const float* const* a, Index at, const float* b) HWY_ATTR {
          const Vector right = hn::OddEven(doubled(b + b_step), doubled(b));
          CIRCLET_UNROLLED for (int r = 0; r < Height; ++r) sums_[r] =
              hn::MulAdd(splat_pair(a[r] + at), right, sums_[r]);
        },
        [&](const float* const* a, Index at, const float* b) HWY_ATTR {
          const Vector right = doubled(b);
          CIRCLET_UNROLLED for (int r = 0; r < Height; ++r) {
            sums_[r] = hn::IfThenElse(is_even, hn::MulAdd(splat(a[r][at]), right, sums_[r]), sums_[r]);
          }
        });
    CIRCLET_UNROLLED for (Vector& sum : sums_) {
      const Vector whole = hn::Add(sum, hn::Reverse2(floats, sum));
      sum = hn::ConcatEven(floats, whole, whole);
    }
  }

  // A tile one vector wide loads a broadcast for every product, and waits on loads. Broadcasting two neighbours of a at
  // once halves them. Even lanes then see the first depth and odd lanes the second, so each column also borrows its
  // neighbour's lane in a second sum.
  HWY_INLINE void sum_in_pairs(const Panel& panel, const Index* a_rows) {
    Vector borrowed[Height];
    CIRCLET_UNROLLED for (Vector& sum : borrowed) sum = hn::Zero(floats);
    const Index b_step = panel.depth[2].in_other;
    walk_depth<2>(panel, a_rows, [&](const float* const* a, Index at, const float* b) HWY_ATTR {
      const Vector first = read(b, 0), second = read(b + b_step, 0);
      const Vector own = hn::OddEven(second, first), crossed = hn::Reverse2(floats, hn::OddEven(first, second));
      CIRCLET_UNROLLED for (int r = 0; r < Height; ++r) {
        const Vector pair = splat_pair(a[r] + at);
        sums_[r] = hn::MulAdd(pair, own, sums_[r]);
        borrowed[r] = hn::MulAdd(pair, crossed, borrowed[r]);
      }
    });
    CIRCLET_UNROLLED for (int r = 0; r < Height; ++r) sums_[r] = hn::Add(sums_[r], hn::Reverse2(floats, borrowed[r]));
  }
#endif

  HWY_INLINE void finish(const Panel& panel, const Index* c_rows) {
    constexpr int size = Height * Width;
    const Epilogue& epilogue = panel.epilogue;
    if (const float* bias = epilogue.bias) {
      CIRCLET_UNROLLED for (int i = 0; i < size; ++i) sums_[i] = hn::Add(sums_[i], read(bias, i % Width));
    }
    if (const float* addend = epilogue.addend) {
      CIRCLET_UNROLLED for (int i = 0; i < size; ++i) {
        sums_[i] = hn::Add(sums_[i], read(addend + c_rows[i / Width], i % Width));
      }
    }
    if (panel.clamps) {
      const Vector low = splat(epilogue.clamp.low), high = splat(epilogue.clamp.high);
      CIRCLET_UNROLLED for (Vector& sum : sums_) sum = clamped(sum, low, high);
    }
    if (const float* gate = epilogue.gate) {
      const Vector low = splat(epilogue.open.low), high = splat(epilogue.open.high);
      CIRCLET_UNROLLED for (int i = 0; i < size; ++i) {
        sums_[i] = gated(sums_[i], read(gate + c_rows[i / Width], i % Width), low, high);
      }
    }
    float* const c = panel.c;
    CIRCLET_UNROLLED for (int r = 0; r < Height; ++r) {
      float* const row = c + c_rows[r];
      CIRCLET_UNROLLED for (int v = 0; v < Width; ++v) write(sums_[r * Width + v], row, v);
    }
  }

  Vector sums_[Height * Width];
  Index last_lanes_;
};

}  // namespace circlet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
