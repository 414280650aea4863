// Giving an operator's tensors other shapes, values and ranges, in the types that they have.
#pragma once

#include "model/quant_params.h"

namespace circlet {

// Unknown dimensions stay unknown.
void reshape_tensor(Tensor& tensor, const Shape& shape);
// Converters may leave out the shape of what a QUANTIZE or DEQUANTIZE makes of a constant.
void declare_decoded_shapes(Model& model);

// In place, behind any DEQUANTIZE, unless others read the constant too or it is sparse. Then a new one is appended.
// A layer's bias takes its scales from the weights, so set those first.
void set_constant_operand(Model& model, int subgraph, int op, int position, const Shape& shape,
                          std::vector<float> values);
// Likewise for the sizes or indexes that an operand stores. They are plain integers, whatever scale it has.
void set_index_operand(Model& model, int subgraph, int op, int position, const Shape& values);

// Gives a quantized activation the finest scale that holds these values. Any other tensor stays as it is.
void set_range(Tensor& tensor, kernels::Extremes values);

}  // namespace circlet
