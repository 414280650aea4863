// The weights of a model's dense layers, by the names that adapters know them by.
#pragma once

#include "edit/adapters/adapters.h"
#include "select/parameters.h"

namespace circlet {

struct DenseWeights {
  // The tensor's own. One that is empty, no UTF-8, or also that of other weights becomes "NAME#SUBGRAPH:TENSOR".
  std::string name;
  int entry = 0;  // the first entry subgraph that runs them
  TensorRef stored;
  std::vector<ConstantUse> readers;  // all the dense layers that have them
  std::string_view obstacle;         // why no adapter could be merged into them, as "are sparse"; mostly empty
};

// Of all signatures, each of which has tensors of its own.
std::vector<DenseWeights> find_dense_weights(const Model& model);

struct MatchedAdapter {
  const DenseWeights* weights = nullptr;
  const Adapters::Factors* factors = nullptr;
};
// By entry subgraph. Throws at an adapter that fits none of the weights.
std::map<int, std::vector<MatchedAdapter>> match_adapters(const Model& model, std::span<const DenseWeights> all,
                                                          const Adapters& adapters);

}  // namespace circlet
