// A model's sizes and costs. These also work on a model that circlet cannot run, and never read its weights.
#pragma once

#include <vector>

#include "model/model.h"

namespace circlet {

struct Cost {
  Index parameters = 0;  // elements, by the parameter rule
  Index macs = 0;        // of convolutions and matrix products, in one run
};

struct ModelCosts {
  Cost total;
  std::vector<std::vector<Cost>> operators;  // by subgraph
  std::vector<Index> inference_bytes;        // by subgraph: interpreter_peak_bytes()
  bool subgraphs_counted_once = false;       // since how often they run is unknown, or takes too long to find
};

ModelCosts count_costs(const Model& model);

struct FileParts {
  Index weights = 0;
  Index graph = 0;  // everything else: tables, names, quantization and padding
  Index metadata = 0;
  Index zip = 0;
};

FileParts measure_file_parts(const Model& model);

}  // namespace circlet
