#include "gemm/blocking.h"

#include <unistd.h>

#include "gemm/pack.h"

namespace circlet::kernels {
namespace {

Index core_cache_floats() {
  constexpr Index least_bytes = 256 << 10, usual_bytes = 512 << 10, most_bytes = 1 << 20;
  Index bytes = 0;
#ifdef _SC_LEVEL2_CACHE_SIZE
  bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
#endif
  return (bytes > 0 ? std::clamp(bytes, least_bytes, most_bytes) : usual_bytes) / Index{sizeof(float)};
}

// A nest, cut into even pieces of at most so many positions.
class Pieces {
 public:
  struct Piece {
    Nest nest;
    Index in_a = 0, in_other = 0;  // where it starts
  };

  Pieces(const Nest& nest, Index most) : nest_(nest) {
    for (; axis_ > 0 && nest[axis_].extent <= most; --axis_) most /= nest[axis_].extent;
    count_ = cuts_ = (nest[axis_].extent + most - 1) / most;
    for (int outer = 0; outer < axis_; ++outer) count_ *= nest[outer].extent;
  }

  Index count() const { return count_; }

  Piece operator[](Index index) const {
    Piece piece{nest_};
    const auto narrow = [&](Stride& axis, Index begin, Index end) {
      piece.in_a += begin * axis.in_a;
      piece.in_other += begin * axis.in_other;
      axis.extent = end - begin;
    };
    const Index extent = nest_[axis_].extent, cut = index % cuts_;
    narrow(piece.nest[axis_], extent * cut / cuts_, extent * (cut + 1) / cuts_);
    index /= cuts_;
    for (int outer = axis_ - 1; outer >= 0; index /= nest_[outer--].extent) {
      narrow(piece.nest[outer], index % nest_[outer].extent, index % nest_[outer].extent + 1);
    }
    return piece;
  }

 private:
  Nest nest_;
  int axis_ = 2;  // that is cut: those within it stay whole
  Index cuts_ = 1, count_ = 1;
};

// Copies b, and has the contraction read the copy.
void pack_b(Contraction& work, float* to) {
  auto& [outer, middle, inner] = work.depth;
  const Index run = inner.extent * work.columns;
  for (Index i = 0; i < outer.extent; ++i) {
    for (Index j = 0; j < middle.extent; ++j) {
      pack_panel(work.b + i * outer.in_other + j * middle.in_other, inner.in_other, inner.extent, work.columns,
                 to + (i * middle.extent + j) * run);
    }
  }
  work.b = to;
  inner.in_other = work.columns;
  middle.in_other = run;
  outer.in_other = middle.extent * run;
}

Contraction columns_of(Contraction work, Range columns) {
  work.columns = columns.size();
  work.b += columns.begin;
  work.c += columns.begin;
  work.epilogue = shifted(work.epilogue, columns.begin, columns.begin);
  return work;
}

// `next_b` is where the slice after this one starts.
void contract_by_panels(const Contraction& slice, const float* next_b, Index width, float* scratch) {
  const Stride& inner = slice.depth[2];
  for (Index column = 0; column < slice.columns; column += width) {
    Contraction panel = columns_of(slice, {column, std::min(slice.columns, column + width)});
    const float* const next = column + width < slice.columns ? panel.b + width : next_b;
    panel.upcoming[0] = {next, inner.extent, inner.in_other, width};
    pack_b(panel, scratch);
    contract(panel);
  }
}

}  // namespace

PanelShape tile_panel() {
  const Index columns = std::max(tile_columns(), cache_line_floats);
  return {std::min(most_panel_depth, panel_floats / columns), columns};
}

Index block_rows(Index depth) {
  static const Index floats = core_cache_floats() / 2;  // the rest is for what passes through: c, and the next panel
  return floats / std::max(depth, panel_depth) / cache_line_floats * cache_line_floats;
}

void contract_in_blocks(const Contraction& work, float* scratch, Part part) {
  if (work.columns < panel_columns * part.count) return contract(work, part);
  const Contraction share = columns_of(work, part.of(work.columns, cache_line_floats));
  if (size_of(work.rows) < least_panel_rows || size_of(work.depth) == 0) return contract(share);

  const PanelShape panel = tile_panel();
  const Pieces blocks(merged(work.rows), block_rows(panel.depth)), slices(merged(work.depth), panel.depth);
  for (Index block = 0; block < blocks.count(); ++block) {
    const Pieces::Piece rows = blocks[block];
    float* const c = share.c + rows.in_other;
    const Epilogue epilogue = shifted(share.epilogue, rows.in_other, 0);
    for (Index slice = 0; slice < slices.count(); ++slice) {
      const Pieces::Piece depth = slices[slice];
      contract_by_panels({.rows = rows.nest,
                          .depth = depth.nest,
                          .columns = share.columns,
                          .a = share.a + rows.in_a + depth.in_a,
                          .b = share.b + depth.in_other,
                          .c = c,
                          .epilogue = of_slice(epilogue, c, slice == 0, slice + 1 == slices.count())},
                         share.b + slices[(slice + 1) % slices.count()].in_other, panel.columns, scratch);
    }
  }
}

}  // namespace circlet::kernels
