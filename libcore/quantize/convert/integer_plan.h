// Settles which operators compute in integers, and with which scales: by rule, by the kernels' limits, and by
// measurement.
#pragma once

#include <functional>
#include <vector>

#include "model/quant_params.h"
#include "quantize/convert/integer_choice.h"
#include "quantize/convert/trial_error.h"

namespace circlet {

struct IntegerPlan {
  std::vector<OperatorChoice> choices;    // by operator
  std::vector<QuantParams> qparams_list;  // by tensor
};

using PlanError = std::function<TrialError(const IntegerPlan&)>;

// An operator stays float if its rounding alone moves the outputs by more than `tolerance`. While the others together
// move them by several times that, the bar is lowered. Without `error_of`, nothing is measured. `kept_float` is
// by operator, or empty.
IntegerPlan plan_integers(const CalibratedGraph& graph, const std::vector<bool>& kept_float, const PlanError& error_of,
                          double tolerance);

// The same operators, with scales for other ranges of the activations. Nothing if those are past a kernel's limits.
std::optional<IntegerPlan> with_ranges(IntegerPlan plan, CalibratedGraph graph,
                                       std::span<const kernels::Extremes> ranges);

}  // namespace circlet
