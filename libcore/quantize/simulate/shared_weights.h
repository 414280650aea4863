// Weights that a file's signatures share. Each signature has tensors of its own over the same buffers, and what trains
// in one has to be new in all.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "quantize/simulate/free_scales.h"

namespace circlet {

// What another signature takes over from the one that trains.
struct Sharer {
  std::map<TensorRef, TensorRef> sources;  // by its constant, the trained one
  FreeScales scales;
  std::vector<int> source_ranges;  // for each of its free ranges, the trained one's, or FreeScales::fixed
};

// The subgraphs that can be run on their own: the first, and those of the signatures.
std::vector<int> entry_subgraphs(const Model& model);

// `split` is what split_constants() made of `model` for the trained uses, and `scales` are its free ones. This splits
// the other signatures' constants to match. Throws where it is unclear which of several copies one is to follow.
std::vector<Sharer> find_sharers(const Model& model, Model& split, int subgraph, std::span<const ConstantUse> trained,
                                 const FreeScales& scales);

}  // namespace circlet
