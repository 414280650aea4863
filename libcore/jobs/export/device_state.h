// Between a model and the state of its training as exported C.
#pragma once

#include <span>
#include <string>

#include "backends/c/site.h"
#include "backends/c/state_layout.h"
#include "jobs/session/prepare.h"

namespace circlet {

// `given` is the model as the user gave it, and `workload` what prepare() made of it. `parameters` are as they are in
// `graph` after all passes, and the description lists them in their order.
c::StateDescription describe_device_state(const Model& given, const Workload& workload, const Selection& selection,
                                          const c::TrainingRule& rule, const Graph& graph,
                                          std::span<const Parameter> parameters);

// The model with what the device has learned. Throws at damage and at another model's state.
Model apply_device_state(const Model& given, const Bytes& file, const std::string& path, const Warn& warn);

}  // namespace circlet
