// The scales that the integer kernels of LiteRT, XNNPACK and TFLite Micro take. Past these, one of them refuses the
// model, aborts, or overflows. The operator has a kernel for the graph's activations.
#pragma once

#include <functional>

#include "model/quant_params.h"
#include "quantize/convert/calibrated_graph.h"

namespace circlet {

// Kernels rescale in fixed point, and cannot make a result that is far finer than what it is made from.
float least_result_scale(const CalibratedGraph& graph, const Operator& op,
                         const std::function<QuantParams(int)>& qparams_of_tensor);

// For the first input.
kernels::Extremes input_scales_taken(const CalibratedGraph& graph, const Operator& op);

}  // namespace circlet
