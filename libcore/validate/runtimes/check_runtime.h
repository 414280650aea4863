// Whether another runtime will take a model. docs/runtimes.md says where each fact comes from.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/diagnostic.h"
#include "model/model.h"

namespace circlet {

enum class Purpose { Load, Run, Train };

enum class Runtime { Onert, OnertMicro, TfliteMicro, Litert };

// The model has passed check_structure(). Operators at which `known` has an error are passed over.
// The backward pass ends at the operator `first_trained`, or else at the runtime's first layer.
std::vector<Diagnostic> check_runtime(const Model& model, Runtime runtime, Purpose purpose,
                                      std::span<const Diagnostic> known = {}, std::optional<int> first_trained = {});

// For a runtime, leaves a `custom-operator` warning on just those operators that it has to get from elsewhere.
void settle_custom_warnings(const Model& model, Runtime runtime, std::vector<Diagnostic>& found);

}  // namespace circlet
