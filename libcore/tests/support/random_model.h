// Small random float networks, for properties that every graph must have.
#pragma once

#include "model/model.h"
#include "support/run_model.h"

namespace circlet::test {

struct RandomModel {
  Model model;
  std::vector<TensorRef> constants;  // all the float ones; some have several readers
  NdArrays values;                   // of those constants
  Samples inputs;
  Samples targets;  // for the mean squared error

  // The model with other values in one of the constants.
  Model with_constant(std::size_t index, const NdArray& replacement) const;
};

// Wide adds more ways to move elements, to reduce them and to bend them.
enum class Variety { Layers, Wide };

// The same on every platform. Every operator reaches an output, and values stay near 1.
RandomModel random_model(unsigned seed, int layers, int samples, Variety variety = Variety::Layers);

}  // namespace circlet::test
