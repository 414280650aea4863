// Hybrid layers have quantized weights under float activations. A runtime multiplies integers there, so it rounds each
// row of the input to 8 bits, with a scale that it takes from that row. Weights behind a DEQUANTIZE are floats.
#pragma once

#include <optional>

#include "ops/operator.h"

namespace circlet {

// `weights` is the position of an input.
bool is_hybrid(const Op& op, int weights);

// x as the layer multiplies it with those weights: rounded in rows of `length` elements if the
// layer is hybrid, and else as it is.
Value hybrid_operand(const Op& op, int weights, Value x, Index length, bool is_symmetric);

// In rows along the last axis, or of this length, and symmetric unless the option asymmetric_quantize_inputs is set.
Value hybrid_rows(const Op& op, int weights, Value x, std::optional<Index> length = {});

}  // namespace circlet
