// onert-micro's training config: the operators of subgraph 0 that train, and their ranks.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "base/diagnostic.h"
#include "select/selection.h"

namespace circlet {

// By operator. An empty one trains everything.
using TrainConfig = std::map<int, TrainRank>;

// Throws unless the file is whole and its operators are the model's.
TrainConfig read_train_config(const std::string& path, const Model& model);
Bytes encode_train_config(const TrainConfig& config);

// The selectors for Selection::train that mean the same among these uses.
std::vector<std::string> selectors_of(const TrainConfig& config, std::span<const ConstantUse> uses);

// Throws if no config trains exactly these uses.
TrainConfig train_config_of(const Model& model, int entry_subgraph, std::span<const ConstantUse> trained);

}  // namespace circlet
