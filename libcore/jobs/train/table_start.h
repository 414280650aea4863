// Better first weights for a small network that has yet to learn a table.
#pragma once

#include "jobs/session/prepare.h"

namespace circlet {

// Gradient steps cannot make up for columns or values of unlike scales, and a regression can. So where a float model
// of vectors does little better than a constant, and a fitted last layer clearly does, the result has that layer, and
// a first layer that standardizes the columns if that helps too. Everything in `prepared` is selected to train.
std::optional<Model> restarted_for_table(const Prepared& prepared, const TrainSettings& settings,
                                         const std::function<void()>& poll);

}  // namespace circlet
