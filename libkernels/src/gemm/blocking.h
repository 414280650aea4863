// Cache blocking around the tiles. A panel of b is copied so that it stays in the first-level cache, and meets a block
// of a's rows that stays in the second.
//
// How deep a panel is decides the order of the sums, so it follows from the SIMD target alone: the cores of one machine
// may have different caches. The height of a block changes no result, and follows the cache.
#pragma once

#include "gemm/contraction.h"

namespace circlet::kernels {

// The scratch for a panel on any target: 32 KiB.
inline constexpr Index panel_depth = 128;
inline constexpr Index panel_floats = panel_depth * panel_columns;
// Of a panel for narrower tiles.
inline constexpr Index most_panel_depth = 256;

// Of a, to repay the copy of a panel.
inline constexpr Index least_panel_rows = 12;

struct PanelShape {
  Index depth = panel_depth, columns = panel_columns;
};

// One tile wide, on the SIMD target in use.
PanelShape tile_panel();

// How many rows of a, each this deep, share a panel. A multiple of a cache line's floats.
Index block_rows(Index depth);

// As contract(), for a b that is too wide and deep to be read where it lies. `scratch` has panel_floats.
// Which part writes an element does not depend on the depth.
void contract_in_blocks(const Contraction& work, float* scratch, Part part);

}  // namespace circlet::kernels
