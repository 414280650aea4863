// What `auto_select` may choose from: the ways to train each operator that a selection allows.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "jobs/train/training.h"

namespace circlet {

struct LayerChoice {
  std::vector<std::string> selectors;
  Index saved_bytes = 0;  // what the gradients read of one run's activations
};

struct LayerChoices {
  int op = -1;                         // of the entry subgraph
  std::vector<LayerChoice> choices;    // those that exist of bias, upper, lower and all, in that order
  bool ends_with_both_halves = false;  // the last choice is the two before it together

  std::size_t measured_choices() const { return choices.size() - (ends_with_both_halves ? 1 : 0); }
};

// In the operators' order. `training` is the model's under `allowed`. Operators that get no gradient are left out.
std::vector<LayerChoices> find_layer_choices(const Model& model, const Training& training, const Selection& allowed);

// Trains these in place of what the selection did. What it freezes stays frozen.
Selection with_selectors(Selection selection, std::vector<std::string> selectors);

// For each operator of the entry subgraph, the indices of the trained parameters that it reads.
std::map<int, std::set<std::size_t>> parameters_by_operator(const Training& training);

}  // namespace circlet
