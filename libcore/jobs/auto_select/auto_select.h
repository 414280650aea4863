// Choosing which operators train, and at which train rank, within a memory budget.
#pragma once

#include <functional>

#include "base/diagnostic.h"
#include "model/model.h"
#include "settings/settings.h"

namespace circlet {

// Plans a selection for another machine than this one, and throws OverBudget unless it fits there.
using PlanElsewhere = std::function<void(const Selection&)>;

// The part of the settings' selection that promises the fastest fall of the loss within their budget; all of it, if
// that fits. Throws OverBudget, with the least for the cheapest choice, if nothing does. `poll` is called between
// pieces of work, and may throw to end it. With `elsewhere`, the budget does not bind the trial runs.
Selection auto_select(const Model& model, const TrainSettings& settings, const std::function<void()>& poll,
                      const PlanElsewhere& elsewhere = {});

}  // namespace circlet
