// What dense and convolution layers share: weights, an optional bias and a fused activation.
#pragma once

#include <functional>

#include "ops/operator.h"

namespace circlet {

// The operands' positions.
struct Layer {
  int input = 0;
  int weights = 1;
  int bias = 2;
};

// A transposed convolution's input 0 is the shape of its output.
inline constexpr Layer transposed_layer{.input = 2, .weights = 1, .bias = 3};
// Checks that shape against the input's batch and these channels, gives it to the output, and returns it.
Shape set_transposed_shape(Op& op, Index channels);

// Float throughout, quantized throughout, or quantized weights under float activations.
void check_layer_types(const Op& op, Layer layer = {});
void check_bias_length(const Op& op, Index units, Layer layer = {});

// A layer's product for the output units from `first` on that these weights stand for, with the units last.
using Product = std::function<Value(Value weights, Index first)>;

// Where only some of the units along `axis` train, computes them apart from the frozen ones, so that the backward pass
// spends nothing on the frozen ones' weights. Units come in groups of `grain`, which are not cut.
Value product_by_units(Value weights, int axis, const Product& product, Index grain = 1);

// Adds the bias along the last axis, applies the activation and sets the output.
void finish_layer(Lowering& op, Value product, Layer layer = {});

}  // namespace circlet
