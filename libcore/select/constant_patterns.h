// Tells constants that come from a formula from those that were learned, by the values of their first rows.
#pragma once

#include "model/model.h"

namespace circlet {

// Fewer values cannot be told apart.
inline constexpr Index least_values_to_judge = 256;

// Sinusoids of several frequencies, under any window: the matrix of a Fourier or cosine transform.
bool is_fourier_basis(const Model& model, const Subgraph& subgraph, const Tensor& tensor);

// Mostly zeros, and nothing below: triangles over the frequencies, as of the mel scale.
bool is_filter_bank(const Model& model, const Subgraph& subgraph, const Tensor& tensor);

// A mask, a grid of coordinates or a table of sinusoids. One value throughout is none of these, since weights start so.
bool is_fixed_table(const Model& model, const Subgraph& subgraph, const Tensor& tensor);

}  // namespace circlet
