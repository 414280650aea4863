// Settles which operators become int8, and with which scales: by rule, by the kernels' limits, and by measurement.
#pragma once

#include <functional>
#include <vector>

#include "model/quant_params.h"
#include "quantize/convert/int8_choice.h"
#include "quantize/convert/trial_error.h"

namespace circlet {

struct Int8Plan {
  std::vector<OperatorChoice> choices;    // by operator
  std::vector<QuantParams> qparams_list;  // by tensor
};

using PlanError = std::function<TrialError(const Int8Plan&)>;

// An operator stays float if its rounding alone moves the outputs by more than `tolerance`. While the others together
// move them by several times that, the bar is lowered. Without `error_of`, nothing is measured.
Int8Plan plan_int8(const CalibratedGraph& graph, const PlanError& error_of, double tolerance);

}  // namespace circlet
