#pragma once

#include <optional>
#include <string>
#include <vector>

namespace circlet {

// Which parameters train. Selectors are as users write them: "3", "3-7", "CONV_2D", "*", or a glob on a name.
struct Selection {
  std::vector<std::string> train;
  std::vector<std::string> freeze;
  std::optional<int> train_last;
  bool tie_shared_constants = false;
};

}  // namespace circlet
