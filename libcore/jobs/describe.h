#pragma once

#include <vector>

#include "graph/diagnostic.h"
#include "graph/model.h"
#include "graph/tensor_class.h"
#include "jobs/settings.h"

namespace circlet {

struct Cost {
  Index parameters = 0;  // elements, by the parameter rule
  Index macs = 0;        // of convolutions and matrix products, in one run
};

struct ModelCosts {
  Cost total;
  std::vector<std::vector<Cost>> operators;  // by subgraph
};

// Also works on a model that circlet cannot run.
ModelCosts count_costs(const Model& model);

struct BackwardStep {
  struct Gradient {
    int tensor = -1;
    Shape shape;  // of one run
    TensorClass kind = TensorClass::Backprop;
  };
  int subgraph = 0;
  int op = -1;
  std::vector<Gradient> gradients;  // of the operator's inputs
};

// The operators that have a backward step, in execution order. Needs no data.
std::vector<BackwardStep> describe_backward(const Model& model, const TrainSettings& settings, const Warn& warn);

}  // namespace circlet
