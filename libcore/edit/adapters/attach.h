// Puts adapters beside a model's dense layers, as in model/adapted_layer.h, and takes them out again. Operators,
// tensors and buffers keep their numbers, and the weights stay as they are.
#pragma once

#include <optional>

#include "edit/adapters/adapters.h"
#include "select/parameters.h"

namespace circlet {

bool has_adapters(const Model& model);

// In every signature that has their weights, none of which has an adapter yet. Throws if one does not fit.
void attach_adapters(Model& model, const Adapters& adapters);

// With those of the file, if there is one and the model has none yet. It can then be lowered, but not written.
Model with_adapters(Model model, const std::optional<std::string>& path);

// Their present values, without a seed.
Adapters attached_adapters(const Model& model);
void detach_adapters(Model& model);

// What trains in place of a selection: A and B of the layers whose weights it has, with all their readers.
std::vector<ConstantUse> adapter_uses(const Model& model, int entry_subgraph, std::span<const ConstantUse> selected);

}  // namespace circlet
