#include "support/layer_oracles.h"
#include "support/operator_case.h"

namespace circlet::test {
namespace {

NdArray convolve(const NdArrays& in, const Options& options) {
  const NdArray &x = in[0], &filter = in[1];
  const Index depth = filter.shape[3];
  const Index filters_per_group = filter.shape[0] / (x.shape[3] / depth);
  const SlidingWindow window(x.shape, {filter.shape[1], filter.shape[2]}, options);
  const NdArray product = tabulate(window.output_shape(filter.shape[0]), [&](const Shape& at) {
    double sum = 0;
    window.for_each_tap(at, [&](Index row, Index column, Index i, Index j) {
      const double* pixel = &x.values[((at[0] * x.shape[1] + row) * x.shape[2] + column) * x.shape[3]];
      const double* taps = &filter.values[((at[3] * filter.shape[1] + i) * filter.shape[2] + j) * depth];
      for (Index c = 0; c < depth; ++c) sum += pixel[at[3] / filters_per_group * depth + c] * taps[c];
    });
    return sum;
  });
  return with_bias_and_activation(product, in, options);
}

// A convolution with a group for each input channel.
NdArray convolve_depthwise(NdArrays in, const Options& options) {
  const Shape shape = in[1].shape;
  in[1] = tabulate({shape[3], shape[1], shape[2], 1}, [&](const Shape& at) { return in[1][{0, at[1], at[2], at[0]}]; });
  return convolve(in, options);
}

Options conv(Padding padding, Extent stride = {}, Extent dilation = {}, Activation activation = linear) {
  return window_options("Conv2DOptions", padding, stride, dilation, activation);
}

Options depthwise(Padding padding, Extent stride = {}, Extent dilation = {}, Activation activation = linear) {
  return window_options("DepthwiseConv2DOptions", padding, stride, dilation, activation);
}

const Cases full_cases("convolution", [] {
  const char* type = "CONV_2D";
  return CaseList{
      {type, conv(same), {reals({1, 4, 5, 2}), reals({3, 3, 3, 2}), reals({3})}, convolve},
      {type, conv(valid, {}, {}, relu), {reals({2, 4, 4, 1}), reals({2, 3, 2, 1}), reals({2})}, convolve},
      {type, conv(same, {2, 2}, {}, relu6), {reals({1, 6, 5, 3}, -6, 6), reals({2, 3, 3, 3}), reals({2})}, convolve},
      {type, conv(valid, {3, 2}), {reals({1, 7, 6, 2}), reals({2, 2, 3, 2}), absent()}, convolve},
      {type, conv(same, {}, {2, 3}, fused_tanh), {reals({1, 4, 5, 2}), reals({2, 2, 3, 2})}, convolve},
      {type, conv(valid, {2, 1}, {2, 2}), {reals({1, 7, 5, 2}), reals({2, 3, 2, 2})}, convolve},
      {type, conv(same, {}, {}, relu), {reals({1, 2, 3, 5}), reals({17, 1, 1, 5}), reals({17})}, convolve},
      {type, conv(same, {2, 2}), {reals({1, 4, 3, 3}), reals({2, 1, 1, 3})}, convolve},
      {type, conv(same), {reals({1, 2, 1, 2}), reals({2, 5, 4, 2})}, convolve},
      {type, conv(same), {reals({1, 3, 3, 4}), reals({6, 2, 2, 2}), reals({6})}, convolve},
      {type, conv(valid), {reals({1, 2, 2, 6}), reals({3, 1, 1, 2})}, convolve},
      {type, {}, {reals({1, 3, 3, 1}), reals({1, 1, 1, 1})}, Code::MissingOptions},
      {type, conv(same, {0, 1}), {reals({1, 3, 3, 1}), reals({1, 1, 1, 1})}, Code::BadOption},
      {type, conv(same), {reals({3, 3, 1}), reals({1, 1, 1, 1})}, Code::RankMismatch},
      {type, conv(same), {reals({1, 3, 3, 3}), reals({2, 1, 1, 2})}, Code::ShapeMismatch},
      {type, conv(same), {reals({1, 3, 3, 4}), reals({3, 1, 1, 2})}, Code::ShapeMismatch},
      {type, conv(same), {reals({1, 3, 3, 1}), reals({2, 1, 1, 1}), reals({3})}, Code::ShapeMismatch},
      {type, conv(valid), {reals({1, 2, 2, 1}), reals({1, 5, 5, 1})}, Code::ShapeMismatch},
  };
});

const Cases depthwise_cases("depthwise convolution", [] {
  const char* type = "DEPTHWISE_CONV_2D";
  const Outcome oracle = convolve_depthwise;
  return CaseList{
      {type, depthwise(same, {}, {}, relu), {reals({1, 3, 3, 17}), reals({1, 3, 3, 17}), reals({17})}, oracle},
      {type, depthwise(same, {2, 2}, {}, relu6), {reals({2, 4, 5, 3}, -6, 6), reals({1, 3, 3, 3}), reals({3})}, oracle},
      {type, depthwise(valid, {1, 3}), {reals({1, 4, 8, 2}), reals({1, 3, 2, 2}), absent()}, oracle},
      {type, depthwise(same, {2, 1}, {2, 3}), {reals({1, 5, 5, 2}), reals({1, 3, 2, 2})}, oracle},
      {type, depthwise(same), {reals({1, 3, 3, 2}), reals({1, 2, 2, 6}), reals({6})}, oracle},
      {type, depthwise(valid), {reals({1, 4, 3, 1}), reals({1, 3, 3, 4})}, oracle},
      {type, depthwise(same), {reals({1, 3, 3, 2}), reals({1, 1, 1, 3})}, Code::ShapeMismatch},
      {type, depthwise(same), {reals({1, 3, 3, 2}), reals({2, 1, 1, 2})}, Code::ShapeMismatch},
  };
});

}  // namespace
}  // namespace circlet::test
