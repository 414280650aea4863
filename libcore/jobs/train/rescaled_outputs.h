// The outputs whose codes stand for other numbers after training, which a program that reads them has to know.
#pragma once

#include <string>
#include <vector>

#include "model/quant_params.h"

namespace circlet {

struct RescaledOutput {
  int subgraph = 0;
  int position = 0;
  std::string name;
  QuantParams before, after;
};

// Of every signature.
std::vector<RescaledOutput> find_rescaled_outputs(const Model& source, const Model& trained);

}  // namespace circlet
