#include "support/layer_oracles.h"

#include <algorithm>
#include <cmath>

namespace circlet::test {

NdArray with_activation(NdArray x, const Options& options) {
  const Index activation = options.integer("fused_activation_function");
  return map(std::move(x), [activation](double value) {
    switch (activation) {
      case relu: return std::max(value, 0.0);
      case relu_n1_to_1: return std::clamp(value, -1.0, 1.0);
      case relu6: return std::clamp(value, 0.0, 6.0);
      case fused_tanh: return std::tanh(value);
      default: return value;
    }
  });
}

NdArray with_bias_and_activation(const NdArray& product, const NdArrays& operands, const Options& options) {
  const bool has_bias = operands.size() > 2 && !operands[2].values.empty();
  return with_activation(has_bias ? zip(product, operands[2], std::plus()) : product, options);
}

Options window_options(std::string_view table, Padding padding, Extent stride, Extent dilation, Activation activation) {
  return {table,
          {{"padding", Index{padding}},
           {"stride_h", stride.height},
           {"stride_w", stride.width},
           {"dilation_h_factor", dilation.height},
           {"dilation_w_factor", dilation.width},
           fused(activation)}};
}

SlidingWindow::Axis::Axis(Index size, Index taps, Index step, Index spacing, bool padded)
    : inputs(size), kernel(taps), stride(step), dilation(spacing) {
  const Index reach = (kernel - 1) * dilation + 1;
  while (outputs * stride + (padded ? 1 : reach) <= inputs) ++outputs;
  if (padded) before = std::max<Index>((outputs - 1) * stride + reach - inputs, 0) / 2;
}

SlidingWindow::SlidingWindow(const Shape& images, Extent kernel, const Options& options)
    : batch_(images[0]),
      rows_(images[1], kernel.height, options.integer("stride_h"), options.integer("dilation_h_factor", 1),
            options.integer("padding") == same),
      columns_(images[2], kernel.width, options.integer("stride_w"), options.integer("dilation_w_factor", 1),
               options.integer("padding") == same) {}

void SlidingWindow::for_each_tap(const Shape& output,
                                 const std::function<void(Index, Index, Index, Index)>& visit) const {
  for (Index i = 0; i < rows_.kernel; ++i) {
    for (Index j = 0; j < columns_.kernel; ++j) {
      const Index row = output[1] * rows_.stride + i * rows_.dilation - rows_.before;
      const Index column = output[2] * columns_.stride + j * columns_.dilation - columns_.before;
      if (row >= 0 && row < rows_.inputs && column >= 0 && column < columns_.inputs) visit(row, column, i, j);
    }
  }
}

}  // namespace circlet::test
