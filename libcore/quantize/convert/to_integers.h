// Post-training quantization of weights and activations: to int8, int16 or int4.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/diagnostic.h"
#include "quantize/convert/conversion.h"
#include "quantize/convert/integer_choice.h"
#include "quantize/convert/trial_error.h"

namespace circlet {

struct IntegerForm {
  Precision precision = Precision::Int8;  // one with integer activations
  std::vector<bool> kept_float;           // by operator, or empty
};

struct IntegerSummary {
  struct FloatOperator {
    int index = 0;  // in the rewritten subgraph
    std::string type;
    FloatReason reason = FloatReason::NoIntegerForm;
  };
  struct QuantizedPort {
    bool is_input = false;
    std::string name;
    TensorType type = TensorType::Int8;
    QuantParams qparams;
  };
  Precision precision = Precision::Int8;
  int subgraph = 0;
  Index integer_operators = 0;  // QUANTIZE and DEQUANTIZE aside
  Index int4_layers = 0;        // of those
  std::vector<FloatOperator> float_operators;
  std::vector<int> float_subgraphs;
  std::vector<kernels::Extremes> input_ranges, output_ranges;  // as calibrated, by position
  std::vector<QuantizedPort> ports;
};

// The model with the operators as they were chosen, and these ranges, by tensor. Nothing if a kernel would refuse it.
using ModelForRanges = std::function<std::optional<Model>(const std::vector<kernels::Extremes>&)>;

// Shows what a choice of integer operators does to the outputs.
struct IntegerTrials {
  std::vector<int> outputs;
  // The model has the float one's tensors under their numbers, and computes `outputs`.
  std::function<TrialError(const Model&)> error_of;
  double tolerance = 0;  // for the error that one operator adds
  // Asked once the operators are chosen. Without it, the ranges are those that were seen.
  std::function<std::vector<kernels::Extremes>(const ModelForRanges&)> choose_ranges;
};

// Rewrites one float subgraph by TFLite's specification, and leaves its inputs and outputs as they are. `seen`
// has the values that each of its tensors took on the calibration data. The model has passed check_operators().
IntegerSummary quantize_to_integers(Model& model, int subgraph, std::vector<kernels::Extremes> seen, const Warn& warn,
                                    const IntegerForm& form = {}, const IntegerTrials& trials = {});

}  // namespace circlet
