// Checks that exported C computes what the CPU back end does.
#pragma once

#include "settings/settings.h"
#include "support/run_model.h"

namespace circlet::test {

// Its calls go on from each other's state, and it does not train as C.
bool is_stream(const Model& model);

// An element may be off by `tolerance` times 1 + the size of its tensor's largest finite one.
void check_c_predicts(const Model& model, const Samples& inputs, double tolerance);

// Trains on the samples in order, toward seeded targets. Compares the losses and then the learned weights, and the
// predictions of the C with those of the model that its state gives.
void check_c_trains(const Model& model, const Samples& inputs, TrainSettings settings, double tolerance);

}  // namespace circlet::test
