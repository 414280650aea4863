// One layer's weights with an adapter's change added, in the type that the file has. A change is often far smaller
// than a step between two codes, so nearest codes would erase it. Rounding at random keeps it on average.
#pragma once

#include "edit/adapters/adapters.h"
#include "edit/set_constants.h"

namespace circlet {

struct MergeOptions {
  float alpha = 0;
  std::uint64_t key = 0;     // of the random rounding
  bool may_rescale = false;  // or else values beyond the codes' range are clipped
};

// Holds only a few rows as floats. Throws Diverged at a sum that is not finite.
NewConstant merged_weights(const Model& model, TensorRef weights, const Adapters::Factors& factors,
                           const MergeOptions& options);

}  // namespace circlet
