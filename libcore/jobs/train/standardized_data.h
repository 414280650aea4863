// Standardizing the data that a model trains on.
#pragma once

#include "jobs/session/prepare.h"

namespace circlet {

// Gives the training and the validation data the preprocessing that standardizes the former, within what a quantized
// input, or an autoencoder's LOGISTIC, can hold.
void standardize_data(Workload& workload, const Warn& warn);

}  // namespace circlet
