// The scales that the int8 kernels of LiteRT, XNNPACK and TFLite Micro take. Past these, one of them refuses the model,
// aborts, or overflows.
#pragma once

#include <functional>

#include "model/grid.h"
#include "quantize/convert/calibrated_graph.h"

namespace circlet {

// Kernels rescale in fixed point, and cannot make a result that is far finer than what it is made from.
float least_result_scale(const CalibratedGraph& graph, const Operator& op,
                         const std::function<Grid(int)>& grid_of_tensor);

// For the first input.
kernels::Extremes input_scales_taken(const Model& model, const Operator& op);

// Whether its inputs have to be on its output's grid.
bool reads_on_result_grid(std::string_view type);

}  // namespace circlet
