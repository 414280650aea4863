#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compile/parameters.h"

namespace circlet {

// Which parameters train. Selectors are as users write them: "3", "3-7", "CONV_2D", "*", or a glob on a name.
struct Selection {
  std::vector<std::string> train;
  std::vector<std::string> freeze;
  std::optional<int> train_last;
  bool tie_shared_constants = false;
};

// The uses that train, of those in the entry subgraph and below it. Throws at a selector that matches none.
std::vector<ConstantUse> select_uses(const Model& model, int entry_subgraph, std::span<const ConstantUse> uses,
                                     const Selection& selection);

}  // namespace circlet
