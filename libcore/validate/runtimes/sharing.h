// Sharing that ONE's trainers get wrong without saying so.
#pragma once

#include "validate/runtimes/profile.h"

namespace circlet::profiles {

// Trained weights whose tensor or buffer has another use.
std::vector<Diagnostic> find_shared_weights(const Model& model, const Profile& profile);

// Results behind the first layer that several operators read.
std::vector<Diagnostic> find_branches(const Model& model, const Profile& profile);

}  // namespace circlet::profiles
