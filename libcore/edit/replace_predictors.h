// Giving a detector or a segmenter predictors for other classes.
#pragma once

#include <span>

#include "edit/class_trace.h"

namespace circlet {

// How the units of one class start.
struct NewScore {
  static constexpr Index fresh = -1;

  Index like = fresh;  // the old class whose weights and bias they take
  float offset = 0;    // added to the logit
  // The bound of fresh weights, times the root of a unit's inputs. With the default, the first scores follow the
  // offset.
  float spread = 0.05F;
};

// Gives every traced predictor units for these classes, beside any that it has for boxes, and mends the shapes, the
// constants and the post-processing behind them. Tensors and operators keep their numbers. Throws NoHead.
void replace_predictors(Model& model, const ClassTrace& trace, std::span<const NewScore> scores, std::uint64_t seed);

}  // namespace circlet
