// The ranges of a quantized model's logits, once their predictors are new.
#pragma once

#include "edit/class_trace.h"
#include "kernels/rounding.h"

namespace circlet {

// Tensors that have to share a scale get the same. One that holds more than the classes, or with `keeps_old` any, only
// grows, and only until it holds `needed`. A scale that another layer or a kernel depends on stays.
void set_logit_ranges(Model& model, const ClassTrace& trace, kernels::Extremes wanted, kernels::Extremes needed,
                      bool keeps_old);

}  // namespace circlet
