// The passes over a tile of attention's scores. A tile has a row for each key and a column for each query, so a softmax
// runs down the columns and never sums across a vector.
#pragma once

#include "kernels/attention.h"

namespace circlet::kernels {

// Passes work on whole vectors, so they read and write the columns past the last query too.
struct Columns {
  Index count = 0;
  Index pitch = 0;  // from row to row: a multiple of a cache line
};

// tile[j, i] = factor from[i, j] for j below `rows`, and 0 in the padding. `stride` may be 0.
void load_columns(const float* from, Index stride, Index rows, float factor, Columns columns, float* tile);

// to[i, j] = tile[j, i], after multiplying the tile's columns by `factors` unless that is null.
void store_columns(float* tile, Index rows, const float* factors, Columns columns, float* to, Index stride);

// The largest size of an element of [rows, width], or NaN if there is one.
float largest_size(const float* from, Index stride, Index rows, Index width);

// The keys outside this range have a weight of exactly 0 for every query, if no score exceeds `bound` in size.
Range open_keys(const Attention& shape, const float* mask, Columns columns, float bound);

// Puts `fill` where a selecting mask closes the tile.
void fill_closed(Attention::Masking masking, const float* mask, float fill, Index rows, Columns columns, float* tile);

// Turns scores into weights, which are the softmax once each column is multiplied by its factor.
void weigh_scores(float* scores, Index rows, Columns columns, float* factors);

// Completes the softmax in `weights`, and turns its gradient into `scale` times the scores'.
void differentiate_weights(float* weights, const float* factors, float scale, Index rows, Columns columns,
                           float* gradient);

}  // namespace circlet::kernels
