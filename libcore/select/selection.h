// From selectors to the constants that train.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "select/parameters.h"

namespace circlet {

// How much of an operator trains. The halves are those of its output units, each with the whole bias.
enum class TrainRank { All, Bias, Upper, Lower };
std::string_view to_string(TrainRank train_rank);

// Which parameters train. Selectors are as users write them: "3", "3-7", "CONV_2D", "*", or a glob on a name.
// One in `train` may end in a rank, as in "3=upper", and overrules those before it.
struct Selection {
  std::vector<std::string> train;
  std::vector<std::string> freeze;
  std::optional<int> train_last;
  bool tie_shared_constants = false;
  std::optional<std::string> train_config;  // the path of onert-micro's, in place of the selectors
  ParameterRule rule = ParameterRule::Current;
};

// The uses that train, of those in the entry subgraph and below it. Throws at a selector that matches none.
std::vector<ConstantUse> select_uses(const Model& model, int entry_subgraph, std::span<const ConstantUse> uses,
                                     const Selection& selection);

}  // namespace circlet
