// Which operators compute in integers, and why the others do not.
#pragma once

#include <optional>
#include <vector>

#include "quantize/convert/calibrated_graph.h"

namespace circlet {

enum class FloatReason {
  NoIntegerForm,
  FrontEnd,  // a spectrum spans more than 8 bits hold
  NotCalibrated,
  ComputedWeights,
  HugeValues,  // a mask's, beside which all others would round to one code
  NeedsPrecision,
  AmongFloats,
  KernelLimit,    // its scales or sizes are past what some runtime's kernel takes
  LosesAccuracy,  // as measured
  Requested,
};

struct OperatorChoice {
  bool in_integers = false;
  std::optional<FloatReason> stays_float;  // neither is set for an operator that computes no real numbers
};

// By operator, as is `ruled_out`, which has the reasons that are known already.
std::vector<OperatorChoice> choose_integer_operators(const CalibratedGraph& graph,
                                                     std::span<const std::optional<FloatReason>> ruled_out);

}  // namespace circlet
