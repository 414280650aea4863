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

// Each input pixel adds a copy of the filter to the output.
NdArray convolve_transposed(const NdArrays& in, const Options& options) {
  const NdArray &filter = in[1], &x = in[2];
  NdArray y = filled(in[0].integers());
  const SlidingWindow window(y.shape, {filter.shape[1], filter.shape[2]}, options);
  for_each_index(x.shape, [&](const Shape& at) {
    window.for_each_tap(at, [&](Index row, Index column, Index i, Index j) {
      for (Index c = 0; c < y.shape[3]; ++c) y[{at[0], row, column, c}] += x[at] * filter[{c, i, j, at[3]}];
    });
  });
  return with_activation(in.size() > 3 ? zip(y, in[3], std::plus<>()) : y, options);
}

// Calls visit(source, tap, target) with the indexes of every product of a 3-D convolution. Returns the target's shape.
Shape for_each_product(const Shape& source, const Shape& filter, const Options& options,
                       const std::function<void(const Shape&, const Shape&, const Shape&)>& visit) {
  const SlidingWindow plane({source[0], source[2], source[3], 1}, {filter[1], filter[2]}, options);
  const SlidingWindow depth({1, source[1], 1, 1}, {filter[0], 1},
                            window_options("", static_cast<Padding>(options.integer("padding")),
                                           {options.integer("stride_d")}, {options.integer("dilation_d_factor")}));
  Shape target = plane.output_shape(filter[4]);
  target.insert(target.begin() + 1, depth.output_shape(1)[1]);
  if (!visit) return target;
  for_each_index(target, [&](const Shape& at) {
    depth.for_each_tap({0, at[1], 0, 0}, [&](Index layer, Index, Index k, Index) {
      plane.for_each_tap({at[0], at[2], at[3], 0}, [&](Index row, Index column, Index i, Index j) {
        for (Index c = 0; c < filter[3]; ++c) visit({at[0], layer, row, column, c}, {k, i, j, c, at[4]}, at);
      });
    });
  });
  return target;
}

NdArray convolve_3d(const NdArrays& in, const Options& options) {
  NdArray y = filled(for_each_product(in[0].shape, in[1].shape, options, nullptr));
  for_each_product(in[0].shape, in[1].shape, options, [&](const Shape& source, const Shape& tap, const Shape& at) {
    y[at] += in[0][source] * in[1][tap];
  });
  return with_bias_and_activation(y, in, options);
}

NdArray convolve_transposed_3d(const NdArrays& in, const Options& options) {
  NdArray y = filled(in[0].integers());
  for_each_product(y.shape, in[1].shape, options, [&](const Shape& at, const Shape& tap, const Shape& target) {
    y[at] += in[2][target] * in[1][tap];
  });
  return with_activation(in.size() > 3 ? zip(y, in[3], std::plus<>()) : y, options);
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

// An output would otherwise take the type of input 0, which is a shape in a transposed convolution.
CaseList with_float_outputs(CaseList cases) {
  for (OperatorCase& test : cases) test.details.outputs = {{TensorType::Float32}};
  return cases;
}

const Cases transposed_cases("transposed convolution", [] {
  const char* type = "TRANSPOSE_CONV";
  const Outcome oracle = convolve_transposed;
  const auto up = [](Padding padding, Extent stride = {}, Activation activation = linear) {
    return window_options("TransposeConvOptions", padding, stride, {}, activation);
  };
  return with_float_outputs({
      {type,
       up(same, {2, 2}, relu),
       {option({1, 5, 4, 2}), reals({2, 3, 3, 3}), reals({1, 3, 2, 3}), reals({2})},
       oracle},
      {type, up(valid, {3, 1}), {option({2, 6, 4, 2}), reals({2, 2, 3, 1}), reals({2, 2, 2, 1})}, oracle},
      {type, up(valid, {2, 2}), {option({1, 4, 7, 2}), reals({2, 3, 3, 2}), reals({1, 4, 2, 2})}, Code::ShapeMismatch},
      {type, up(same), {option({1, 2, 2, 3}), reals({2, 1, 1, 2}), reals({1, 2, 2, 2})}, Code::ShapeMismatch},
      {type, up(same), {option({1, -2, 2, 2}), reals({2, 1, 1, 2}), reals({1, 2, 2, 2})}, Code::ShapeMismatch},
      {type, up(same), {option({1, 2, 2, 2}), reals({2, 1, 1, 3}), reals({1, 2, 2, 2})}, Code::ShapeMismatch},
      {type, up(same), {integers({4}, 1, 1), reals({1, 1, 1, 1}), reals({1, 1, 1, 1})}, Code::DataDependentShape},
  });
});

const Cases volume_cases("3-D convolution", [] {
  const auto deep = [](Padding padding, Index stride, Index dilation, Extent plane_stride = {}) {
    Options options = window_options("Conv3DOptions", padding, plane_stride, {1, dilation}, fused_tanh);
    options.fields.insert(options.fields.end(), {{"stride_d", stride}, {"dilation_d_factor", dilation}});
    return options;
  };
  const char* type = "CONV_3D";
  const char* up = "CONV_3D_TRANSPOSE";
  const Outcome adjoint = convolve_transposed_3d;
  return with_float_outputs({
      {type, deep(same, 2, 1), {reals({2, 5, 2, 2, 2}), reals({3, 2, 1, 2, 2}), reals({2})}, convolve_3d},
      {type, deep(valid, 1, 2, {2, 1}), {reals({1, 4, 3, 3, 1}), reals({2, 1, 2, 1, 2})}, convolve_3d},
      {type, deep(same, 1, 3), {reals({1, 2, 1, 2, 1}), reals({3, 1, 1, 1, 2})}, convolve_3d},
      {up,
       deep(same, 2, 1, {2, 1}),
       {option({1, 4, 3, 2, 2}), reals({3, 2, 1, 2, 3}), reals({1, 2, 2, 2, 3}), reals({2})},
       adjoint},
      {up, deep(valid, 3, 2), {option({2, 6, 1, 3, 1}), reals({2, 1, 2, 1, 2}), reals({2, 2, 1, 1, 2})}, adjoint},
      {type, deep(same, 0, 1), {reals({1, 1, 1, 1, 1}), reals({1, 1, 1, 1, 1})}, Code::BadOption},
      {type, deep(same, 1, 1), {reals({1, 1, 1, 1, 2}), reals({1, 1, 1, 1, 1})}, Code::ShapeMismatch},
      {up,
       deep(same, 1, 1),
       {option({1, 2, 1, 1, 1}), reals({1, 1, 1, 1, 1}), reals({1, 1, 1, 1, 1})},
       Code::ShapeMismatch},
  });
});

}  // namespace
}  // namespace circlet::test
