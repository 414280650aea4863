// Follows the classes back from a model's scores to the layers that predict them.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "model/model.h"

namespace circlet {

// Where a tensor has the classes. Its elements lie along that axis as [any, period, run], and within a period the
// classes start at `first`. The rest of it is something else, such as a box.
struct ClassAxis {
  int axis = 0;
  Index period = 1;
  Index first = 0;
  Index run = 1;

  bool operator==(const ClassAxis&) const = default;
  // Counted from the first class, so negative ahead of it.
  Index class_at(Index position) const { return position / run % period - first; }
};

// A layer with units for each class.
struct Predictor {
  int op = -1;
  int units_axis = 0;      // of its weights, which are input 1
  int bias = -1;           // its position, if it has one
  bool is_filter = false;  // depthwise, behind another predictor
  float bias_share = 1;    // of a score's offset, where several layers add up to it
};

struct ClassTrace {
  int subgraph = 0;
  Index classes = 0;                  // with any background
  std::map<int, ClassAxis> axes;      // by tensor, for all on the way
  std::vector<Predictor> predictors;  // in the order in which they run
  std::vector<int> activations;       // the SOFTMAX and LOGISTIC operators on the way
  // A RESHAPE that does a TRANSPOSE's work, as it can with a single class; or -1.
  int transposing_reshape = -1;
};

// Throws NoHead at an operator that the classes cannot be followed through.
ClassTrace trace_classes(const Model& model, int subgraph, int scores, ClassAxis place, Index classes);

// Where they are after a reshape. Nothing if no one axis holds them.
std::optional<ClassAxis> after_reshape(const Shape& from, ClassAxis place, const Shape& to);

}  // namespace circlet
