// What the oracles of layers share: fused activations and sliding windows.
#pragma once

#include "model/options.h"
#include "support/nd_array.h"

namespace circlet::test {

// With the files' numbers.
enum Activation { linear, relu, relu_n1_to_1, relu6, fused_tanh, sign_bit };
enum Padding { same, valid };

inline Options::Field fused(Activation activation) { return {"fused_activation_function", Index{activation}}; }
NdArray with_activation(NdArray x, const Options& options);

// Adds operand 2, if it is there, and applies the fused activation.
NdArray with_bias_and_activation(const NdArray& product, const NdArrays& operands, const Options& options);

struct Extent {
  Index height = 1, width = 1;
};

Options window_options(std::string_view table, Padding padding, Extent stride = {}, Extent dilation = {},
                       Activation activation = linear);

// A window over images [batch, height, width, channels], placed as window_options() say.
class SlidingWindow {
 public:
  SlidingWindow(const Shape& images, Extent kernel, const Options& options);

  Shape output_shape(Index channels) const { return {batch_, rows_.outputs, columns_.outputs, channels}; }
  // Calls visit(row, column, kernel row, kernel column) for each tap of an output element that is not padding.
  void for_each_tap(const Shape& output, const std::function<void(Index, Index, Index, Index)>& visit) const;

 private:
  struct Axis {
    Axis(Index size, Index taps, Index step, Index spacing, bool padded);
    Index inputs, kernel, stride, dilation;
    Index outputs = 0, before = 0;
  };

  Index batch_;
  Axis rows_, columns_;
};

}  // namespace circlet::test
