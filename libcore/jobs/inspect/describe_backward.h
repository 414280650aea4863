// The backward pass, told by the file's operators.
#pragma once

#include <string_view>
#include <vector>

#include "base/diagnostic.h"
#include "base/tensor_class.h"
#include "model/model.h"
#include "passes/node_listing.h"
#include "settings/settings.h"

namespace circlet {

// Tensors go by the numbers of the user's file, where split constants have no copies yet.
struct BackwardOperator {
  struct Operand {
    int tensor = -1;  // -1 for a value inside the operator
    Shape shape;      // of one run
    TensorClass kind = TensorClass::Backprop;
    int copies = 1;  // of a saved value: more in a loop, or where several inner values have this shape
  };
  int subgraph = 0;
  int op = -1;
  std::vector<Operand> gradients;  // of the operator's inputs
  std::vector<Operand> saved;      // the forward values that its gradients read
};

// An operand that trains in a copy of the constant that it shared.
struct SplitConstant {
  Place place;
  int position = 0;
  int copy = -1;  // its number in the written model
};

// An operand to which its operator passes no gradient.
struct GradientStop {
  struct Reason {
    std::string_view id, meaning;
  };
  Place place;
  Reason reason;
};

struct BackwardPass {
  std::vector<BackwardOperator> operators;  // in execution order; a loop's body is listed once
  std::vector<SplitConstant> splits;
  std::vector<GradientStop> stops;
  std::vector<ListedNode> nodes;  // of a whole training step, before a plan moves any; empty unless asked for
};

// Needs no data.
BackwardPass describe_backward(const Model& model, const TrainSettings& settings, const Warn& warn,
                               bool lists_nodes = false);

}  // namespace circlet
