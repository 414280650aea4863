// Embeddings that stand in for the samples of a classifier's old classes, which are not at hand.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "fit/linear_fit.h"
#include "format/metadata/class_means.h"

namespace circlet {

// What is known of the old classes and of the data.
struct StandInSources {
  const LinearMap& old_head;       // with a bias
  const ClassMeans& classes;       // old and new
  std::span<const float> samples;  // [rows, features]
  std::span<const Index> labels;   // of each row: a class that has a mean, or -1
};

struct StandIns {
  std::vector<float> features;  // [rows, features]
  std::vector<float> weights;   // of each row; those of a class add up to 1 or less
};

// At most this many rows. A class with a mean gets rows about it. One without gets samples that are blurred, and then
// pushed until the old head takes them for it, which keeps it less well.
StandIns draw_stand_ins(const StandInSources& sources, Index most_rows, std::uint64_t seed);

}  // namespace circlet
