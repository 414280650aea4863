// From the model that the user gave to the one that takes the first step, with its data.
#pragma once

#include <functional>
#include <optional>

#include "fit/replay.h"
#include "format/checkpoint.h"
#include "jobs/session/prepare.h"
#include "jobs/train/teacher.h"

namespace circlet {

// Lowers a model that has its head and adapters, opens its data and holds out any split. That is all that a plan needs.
Prepared prepare_to_train(const Model& model, TrainSettings& settings, const Warn& warn);

// The data is checked, a new head is fitted to it, and the selection is settled. Added classes may bring a replay.
Prepared find_starting_point(const CheckpointSource& source, TrainSettings& settings, std::optional<Replay>& replay,
                             const Teacher* teacher, const Warn& warn, const std::function<void()>& poll);

}  // namespace circlet
