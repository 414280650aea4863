// What training minimizes and measures. An objective is a function that builds nodes on a model's outputs and targets,
// and returns its scalars, which these functions make.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compile/backward.h"

namespace circlet {

// A figure of a step, which Metrics gives by this name.
struct Scalar {
  std::string name;
  std::optional<Seed> seed;  // where the backward pass starts, if it is a term of the loss
};

using Objective = std::vector<Scalar>;

// Each is over the elements of a Real and over the samples, without those that pad a model's fixed batch.
// A term of the loss. It counts toward the metric `loss` as well as its own.
Scalar minimized(const std::string& name, Value terms);
Scalar summed(const std::string& name, Value terms);
Scalar largest(const std::string& name, Value terms);

std::vector<Seed> seeds_of(const Objective& objective);

}  // namespace circlet
