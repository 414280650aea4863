// What trains in a forward pass, for a job that lowers it again in another way.
#pragma once

#include <vector>

#include "compile/lower.h"

namespace circlet {

struct TrainedTensors {
  std::vector<TensorRef> tensors;
  TrainedUnits units;
};

inline TrainedTensors trained_tensors_of(const ForwardNodes& forward) {
  TrainedTensors trained;
  for (const Parameter& parameter : forward.parameters) {
    trained.tensors.push_back(parameter.tensor);
    if (parameter.units) trained.units[parameter.tensor] = *parameter.units;
  }
  return trained;
}

}  // namespace circlet
