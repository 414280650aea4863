// Choosing which operators train, and at which train rank, within a memory budget.
#pragma once

#include <functional>

#include "base/diagnostic.h"
#include "model/model.h"
#include "settings/settings.h"

namespace circlet {

// The part of the settings' selection that promises the fastest fall of the loss within their budget; all of it, if
// that fits. Throws OverBudget, with the least for the cheapest choice, if nothing does. `poll` is called between
// pieces of work, and may throw to end it.
Selection auto_select(const Model& model, const TrainSettings& settings, const std::function<void()>& poll);

}  // namespace circlet
