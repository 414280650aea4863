// From a model's operators to the nodes of its forward pass.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "base/strided.h"
#include "graph/graph.h"
#include "quantize/simulate/free_scales.h"
#include "quantize/simulate/shared_weights.h"
#include "select/entry.h"
#include "select/parameters.h"

namespace circlet {

// A trained constant.
struct Parameter {
  TensorRef tensor;
  NodeId variable = no_node;
  std::optional<Strided> layout;   // the trained elements in the variable's order, where that differs from the file's
  std::optional<UnitRange> units;  // where the variable holds only a part of the tensor
  bool scales_follow = false;      // its values, if it is quantized
};

// For those of the trained tensors that train only in part.
using TrainedUnits = std::map<TensorRef, UnitRange>;

// The nodes that one execution of a file's operator read and gave; no_node for an operand that it did not touch.
// Weights that train in part are listed as that part.
struct LoweredOperator {
  int subgraph = 0;
  int op = -1;
  std::vector<NodeId> inputs, outputs;
  Index macs = 0;
};

// Which nodes of a graph stand for a model's outputs, parameters and operators. The numbers hold in its program too.
struct ForwardNodes {
  std::vector<NodeId> outputs;
  std::vector<Parameter> parameters;  // the trained tensors that the outputs depend on
  std::vector<LoweredOperator> operators;
  FreeScales scales;
  NodeId spans = no_node;       // a variable of [scales.ranges, 2]: the low and the high end of each
  NodeId reaches = no_node;     // likewise: how far its values have gone lately
  std::vector<Sharer> sharers;  // for the caller to fill in, since it splits the constants
};

// A model's forward pass, with static shapes.
struct Forward : ForwardNodes {
  Graph graph;
};

// Configures each operator that the entry's outputs depend on with the entry's input shapes, and turns it into nodes.
// The model has passed require_runnable(). It is copied only if it needs normalize_quantization().
Forward lower(const Model& model, const Entry& entry, std::span<const TensorRef> trained = {},
              const TrainedUnits& units = {});

// With nothing trained, and giving up with an Error once called subgraphs have come to this many operators.
Forward lower_within(const Model& model, const Entry& entry, Index unrolled_operators);

}  // namespace circlet
