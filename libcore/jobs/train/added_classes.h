// Applies add_classes to a classifier. Its old units keep their weights, and the new ones train against stand-ins for
// the old classes. `original` is the model before it got the new units.
#pragma once

#include <optional>

#include "data/find_classes.h"
#include "fit/replay.h"
#include "jobs/session/prepare.h"

namespace circlet {

// The model's classes, and after them those of the data that it lacks.
Classes classes_after_adding(const Model& original, const Entry& entry, Index old_classes, const DataRequest& data);

bool adds_to_classifier(const Model& original, const Workload& workload, const TrainSettings& settings);

// Unless the data has all the old classes and the user has chosen what trains, only the new units do. Then returns
// their replay, as yet without values.
std::optional<Replay> select_added_units(const Model& original, const Workload& whole, TrainSettings& settings,
                                         const Warn& warn);

// Gives the head its old weights back, and new ones that are fitted to the data. Fills in the replay, if there is one.
void start_added_units(const Model& original, Model& headed, const Workload& workload, const TrainSettings& settings,
                       std::optional<Replay>& replay, const Warn& warn, const std::function<void()>& poll);

}  // namespace circlet
