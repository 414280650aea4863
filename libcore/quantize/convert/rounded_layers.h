// The integer weights of a graph's layers, each rounded once however many trials ask for them.
#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "quantize/convert/calibrated_graph.h"

namespace circlet {

class RoundedLayers {
 public:
  struct Weights {
    std::vector<QuantParams> qparams_list;
    Bytes codes;
  };

  // The graph outlives this.
  explicit RoundedLayers(const CalibratedGraph& graph) : graph_(graph) {}

  // The result lives as long as this. The input's scale decides how fine the weights' may be for the bias to fit.
  const Weights& weights_of(const Operator& op, TensorType type, float input_scale);

 private:
  const CalibratedGraph& graph_;
  std::map<std::tuple<int, TensorType, float>, Weights> known_;  // first by the layer's output
};

}  // namespace circlet
