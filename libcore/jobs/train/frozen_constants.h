// The constants that may be weights although the parameter rule leaves them frozen, for a run to tell its user of.
#pragma once

#include <string>
#include <vector>

#include "jobs/session/prepare.h"

namespace circlet {

struct FrozenConstant {
  TensorRef tensor;
  std::string name;
  Shape shape;
};

// The largest first. Small ones are left out, and so are those that the run trains by name.
std::vector<FrozenConstant> find_frozen_constants(const Planned& training, ParameterRule rule);

}  // namespace circlet
