// The integer biases of quantized layers, whose scales are their input's times their weights'.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "model/quant_params.h"

namespace circlet {

// By their tensors.
struct BiasedLayer {
  int input = -1, weights = -1, bias = -1, output = -1;

  // What the bias's qparams have to be.
  std::vector<QuantParams> qparams_list(const Subgraph& subgraph) const;
};

// Nothing unless it has one scale for the input, and for the weights one, or one for each element of the bias.
std::optional<BiasedLayer> as_biased_layer(const Model& model, const Subgraph& subgraph, const Operator& op);
std::vector<BiasedLayer> find_biased_layers(const Model& model, const Subgraph& subgraph);

// The weights of the layers whose results reach no other layer.
std::set<TensorRef> find_last_weights(const Model& model, int subgraph);

}  // namespace circlet
