// Post-training quantization to int8.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/diagnostic.h"
#include "quantize/convert/int8_choice.h"
#include "quantize/convert/trial_error.h"

namespace circlet {

struct Int8Summary {
  struct FloatOperator {
    int index = 0;  // in the rewritten subgraph
    std::string type;
    FloatReason reason = FloatReason::NoInt8Form;
  };
  int subgraph = 0;
  Index int8_operators = 0;  // QUANTIZE and DEQUANTIZE aside
  std::vector<FloatOperator> float_operators;
  std::vector<int> float_subgraphs;
};

// Shows what a choice of int8 operators does to the outputs.
struct Int8Trials {
  std::vector<int> outputs;
  // The model has the float one's tensors under their numbers, and computes `outputs`.
  std::function<TrialError(const Model&)> error_of;
  double tolerance = 0;  // for the error that one operator adds
};

// Rewrites one float subgraph by TFLite's 8-bit specification, and leaves its inputs and outputs as they are. `seen`
// has the values that each of its tensors took on the calibration data. The model has passed check_operators().
Int8Summary quantize_to_int8(Model& model, int subgraph, std::vector<kernels::Extremes> seen, const Warn& warn,
                             const Int8Trials& trials = {});

}  // namespace circlet
