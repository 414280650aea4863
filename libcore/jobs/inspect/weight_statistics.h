// The spread of each constant's values.
#pragma once

#include <optional>
#include <vector>

#include "select/parameters.h"

namespace circlet {

struct WeightStatistics {
  struct Spread {
    double min = 0, max = 0, mean = 0, deviation = 0;
  };
  TensorRef tensor;
  Index elements = 0;
  bool readable = true;       // its type holds plain numbers; nothing below is known otherwise
  bool in_real_units = true;  // false where the quantization does not fit, and the stored codes were measured
  Index zeros = 0;
  Index non_finite = 0;
  std::optional<Spread> spread;  // of the finite values
};

// Of each constant, in file order.
std::vector<WeightStatistics> measure_weights(const Model& declared);

}  // namespace circlet
