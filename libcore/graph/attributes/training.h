// The primitives of training: losses, tallies and updates.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "graph/field.h"
#include "graph/traits.h"

namespace circlet::prim {

// Inputs: a prediction and its target. It adds their loss to the step's, and gives the prediction's gradient.
struct Loss {
  kernels::Loss kind = kernels::Loss::MeanSquaredError;
  bool counts_accuracy = false;
  float label_smoothing = 0;         // of a cross-entropy, as in Keras
  std::vector<float> class_weights;  // empty, or one for each class
  bool has_one_class = false;        // each row, so that its largest score is the prediction, under any loss
  bool is_reported = false;          // the sink compares each sample's prediction and target
  int output = 0;
  float weight = 1;  // in the sum over the outputs
  int loss_slot = 0, weight_slot = 0, correct_slot = 0, ignored_slot = 0;

  // A lone score above this is class 1.
  float threshold() const { return kind == kernels::Loss::Dice ? 0.5F : 0; }

  Traits traits() const { return {.name = "loss", .overwrites = {1}, .has_effect = true}; }
  Fields fields() const { return {{"function", kind}, {"smoothing", label_smoothing}}; }
};

// As a Loss, for cross-entropy over many classes. Inputs: logits [rows, classes], and each row's label, which is
// negative if it does not count.
struct LabelLoss {
  Index sample_rows = 1;  // of all the LabelLoss nodes together
  float label_smoothing = 0;
  int loss_slot = 0, weight_slot = 0, correct_slot = 0, ignored_slot = 0;

  Traits traits() const { return {.name = "label loss", .overwrites = {0}, .has_effect = true}; }
  Fields fields() const { return {{"smoothing", label_smoothing}}; }
};

// Which object each place of a detector is to find. It gives [batch, places, 2]: the object's row, or -1 for the
// background and -2 within a crowd; and the score that the place should give. The first input is the objects.
struct Matching {
  enum class Rule {
    Overlap,    // of the anchors, which are the second input
    Position,   // likewise, but each anchor takes the object's size
    Centre,     // the cell of a grid that holds it
    Alignment,  // with the predicted boxes and logits, which come next, and then any cells
  };

  Rule rule = Rule::Overlap;
  Index columns = 0;  // of the grid

  Traits traits() const { return {.name = "matching"}; }
  Fields fields() const {
    return {{"by", std::array{"overlap", "position", "centre", "alignment"}[static_cast<std::size_t>(rule)]}};
  }
};

// As a Loss. Inputs: a detector's logits [batch, places, classes], a Matching, and the objects. A picture's sum is
// divided by that of its wanted scores, or by 1 if that is more.
struct ScoreLoss {
  kernels::Loss kind = kernels::Loss::Focal;
  bool has_background = false;       // as the first class
  bool averages_places = false;      // divides by their number instead
  Index negatives_per_positive = 0;  // only so many places of the background count, the hardest; 0 for all
  float weight = 1, object_weight = 1;
  int loss_slot = 0, weight_slot = 0;

  Traits traits() const { return {.name = "score loss", .has_effect = true}; }
  Fields fields() const { return {{"function", kind}, {"negatives", negatives_per_positive}}; }
};

// Likewise for boxes [batch, places, 4 or more]. With anchors as a fourth input it is the smooth L1 of their numbers,
// and otherwise 1 - GIoU of x, y, width and height.
struct BoxLoss {
  float weight = 1;
  std::array<float, 4> scales{1, 1, 1, 1};  // y, x, height, width
  bool x_first = false, is_linear = false;
  bool at_object_size = false;  // errors are relative to that, and not to the anchor's
  int loss_slot = 0, weight_slot = 0;

  Traits traits() const { return {.name = "box loss", .has_effect = true}; }
};

// Takes its input's elements into a slot, those of padding aside. Given a weight, the slot is the loss, and the node
// gives the input's gradient.
struct Tally {
  int slot = 0;
  bool takes_maximum = false;
  std::optional<int> weight_slot;

  Traits traits() const { return {.name = "tally", .overwrites = {0}, .has_effect = true}; }
  Fields fields() const { return {{"slot", slot}, {"function", takes_maximum ? "maximum" : "sum"}}; }
};

// Adds up the workers' copies of a sum over samples.
struct SumWorkers {
  Traits traits() const { return {.name = "sum workers", .overwrites = {0}}; }
};

// This and Update take a gradient first. Given a sum over samples, they add up the workers' copies as they read.
struct SquaredNorm {
  int slot = 0;  // that it adds to

  Traits traits() const { return {.name = "norm", .has_effect = true}; }
};

// Scales the gradients of later updates, so that the squared norms before it add up to at most the limit's square.
struct Clip {
  double limit = 0;
  int norm_slot = 0, step_slot = 0;

  Traits traits() const { return {.name = "clip", .has_effect = true, .synchronizes = true}; }
  Fields fields() const { return {{"limit", limit}}; }
};

// Inputs: a gradient, and what it changes: the parameter and its moments.
struct Update {
  int step_slot = 0;  // of a kernels::UpdateStep

  Traits traits() const { return {.name = "update", .has_effect = true}; }
};

// Inputs: a value, and a variable to which it adds each element, or its square.
struct Accumulate {
  bool squares = false;

  Traits traits() const { return {.name = "accumulate", .has_effect = true}; }
  Fields fields() const { return {{"squares", squares}}; }
};

// Keeps its input in the program, and in memory until the next step.
struct Keep {
  Traits traits() const { return {.name = "keep", .has_effect = true}; }
};

}  // namespace circlet::prim
