#include <cmath>

#include "support/layer_oracles.h"
#include "support/operator_case.h"

namespace circlet::test {
namespace {

Options deconvolution_struct(Padding padding, Extent stride) {
  return {"struct", {{"padding", Index{padding + 1}}, {"stride_w", stride.width}, {"stride_h", stride.height}}};
}

Options pool_struct(Padding padding, Extent filter, Extent stride, Activation activation = linear) {
  Options options = deconvolution_struct(padding, stride);
  options.fields.insert(options.fields.end(),
                        {{"filter_width", filter.width}, {"filter_height", filter.height}, fused(activation)});
  return options;
}

SlidingWindow window_of_struct(const Shape& images, Extent kernel, const Options& options) {
  return {images, kernel,
          window_options("", options.integer("padding") == 1 ? same : valid,
                         {options.integer("stride_h"), options.integer("stride_w")})};
}

Outcome deconvolved_to(const Shape& shape) {
  return [shape](const NdArrays& in, const Options& options) {
    NdArray out = tabulate(shape, [&](const Shape& at) { return in[2].values[at[3]]; });
    const SlidingWindow window = window_of_struct(shape, {in[1].shape[1], in[1].shape[2]}, options);
    for_each_index(in[0].shape, [&](const Shape& at) {
      window.for_each_tap(at, [&](Index row, Index column, Index i, Index j) {
        for (Index unit = 0; unit < shape[3]; ++unit) {
          out[{at[0], row, column, unit}] += in[0][at] * in[1][{unit, i, j, at[3]}];
        }
      });
    });
    return out;
  };
}

NdArrays maxima_and_places(const NdArrays& in, const Options& options) {
  const Extent filter{options.integer("filter_height"), options.integer("filter_width")};
  const SlidingWindow window = window_of_struct(in[0].shape, filter, options);
  NdArray maxima = filled(window.output_shape(in[0].shape[3]), -INFINITY), places = maxima;
  for_each_index(maxima.shape, [&](const Shape& at) {
    window.for_each_tap(at, [&](Index row, Index column, Index i, Index j) {
      if (in[0][{at[0], row, column, at[3]}] <= maxima[at]) return;
      maxima[at] = in[0][{at[0], row, column, at[3]}];
      places[at] = static_cast<double>(i * filter.width + j) + 0.1;
    });
  });
  return {with_activation(maxima, options), places};
}

NdArray unpooled(const NdArrays& in, const Options& options) {
  const Index height = options.integer("filter_height"), width = options.integer("filter_width");
  const Shape& shape = in[0].shape;
  NdArray out = filled({shape[0], shape[1] * height, shape[2] * width, shape[3]});
  for_each_index(shape, [&](const Shape& at) {
    const auto place = static_cast<Index>(in[1][at]);
    out[{at[0], at[1] * height + place / width, at[2] * width + place % width, at[3]}] = in[0][at];
  });
  return out;
}

const Cases mediapipe_layer_cases("MediaPipe's layers", [] {
  const char *deconvolution = "Convolution2DTransposeBias", *pooling = "MaxPoolingWithArgmax2D";
  const std::vector<OperandSpec> odd_layer = {reals({1, 3, 2, 2}), reals({3, 3, 4, 2}), reals({3})};
  return CaseList{
      {deconvolution,
       deconvolution_struct(same, {2, 2}),
       {reals({2, 2, 4, 3}), reals({2, 2, 2, 3}), reals({2})},
       deconvolved_to({2, 4, 8, 2})},
      {deconvolution, deconvolution_struct(valid, {2, 3}), odd_layer, deconvolved_to({1, 7, 7, 3})},
      {deconvolution, deconvolution_struct(same, {2, 2}), odd_layer, deconvolved_to({1, 5, 4, 3})},
      {deconvolution,
       deconvolution_struct(same, {2, 2}),
       odd_layer,
       deconvolved_to({1, 6, 4, 3}),
       {.outputs = {{.shape = Shape{1, 6, 4, 3}}}}},
      {deconvolution, deconvolution_struct(same, {0, 2}), odd_layer, Code::BadOption},
      {deconvolution, {"struct", {{"padding", Index{1}}}}, odd_layer, Code::BadOption},
      {pooling, pool_struct(same, {2, 2}, {2, 2}), {reals({2, 4, 5, 3})}, maxima_and_places},
      {pooling, pool_struct(same, {3, 2}, {1, 2}), {reals({1, 3, 3, 2}, -2, -1)}, maxima_and_places},
      {pooling, pool_struct(valid, {2, 3}, {2, 1}, relu), {reals({1, 5, 4, 2})}, maxima_and_places},
      {"MaxUnpooling2D",
       pool_struct(same, {2, 3}, {2, 3}),
       {reals({2, 2, 3, 2}), reals({2, 2, 3, 2}, 0, 6)},
       unpooled,
       {.no_gradient = {1}}},
      {"MaxUnpooling2D",
       pool_struct(same, {2, 2}, {1, 1}),
       {reals({1, 2, 2, 1}), reals({1, 2, 2, 1}, 0, 4)},
       Code::UnsupportedOperator},
  };
});

}  // namespace
}  // namespace circlet::test
