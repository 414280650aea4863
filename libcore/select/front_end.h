// Finds the fixed signal processing that a model of sound does ahead of its layers.
#pragma once

#include <vector>

#include "model/model.h"

namespace circlet {

// By operator: those from the inputs, through a Fourier transform and any filter bank, up to the first learned layer.
// The transform is an operator, or a layer with sinusoids for weights. A model with nothing learned behind such a part
// has no front end: that part is the model.
std::vector<bool> find_front_end(const Model& model, const Subgraph& subgraph);

}  // namespace circlet
