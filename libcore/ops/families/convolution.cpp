#include "primitives/convolution.h"

#include <algorithm>
#include <functional>
#include "ops/checks.h"
#include "ops/hybrid.h"
#include "ops/layer.h"
#include "ops/registry.h"
#include "ops/window.h"
#include "primitives/movement.h"

namespace circlet {
namespace {

// Every kind of filter has its height and width on axes 1 and 2.
kernels::Window window_of(const Op& op) {
  const Shape& filter = op.input(1).shape;
  return window_over(op, op.input(0).shape, filter[1], filter[2]);
}

void check_image_layer(const Op& op, Layer layer = {}) {
  check_layer_types(op, layer);
  require_rank(op.input(layer.input), 4);
  require_rank(op.input(1), 4);
  require(op.input(1).count() > 0, Code::ShapeMismatch, "the filter is empty");
}

void set_image_output(Op& op, Index channels) {
  check_bias_length(op, channels);
  const kernels::Window window = window_of(op);
  const Index batch = op.input(0).shape[0];
  op.set_shape({batch, window.out_h, window.out_w, channels});
  op.add_macs({batch, window.out_h, window.out_w, op.input(1).count()});
}

// A hybrid layer rounds each image as a whole. Only CONV_2D's kernel for weights with one scale does so symmetrically.
Value image_input(const Lowering& op, int position, bool is_symmetric = false) {
  const Value x = op.value(position);
  return hybrid_operand(op, 1, x, element_count(std::span(x.shape()).subspan(1)), is_symmetric);
}

// Or as many as it has channels, but all the same.
bool has_one_scale(const Tensor& filter) {
  return filter.quantized() && std::ranges::adjacent_find(filter.quantization->scale, std::not_equal_to()) ==
                                   filter.quantization->scale.end();
}

// filter: [out_channels, height, width, in_channels / groups].
void configure_conv(Op& op) {
  check_image_layer(op);
  const Shape& filter = op.input(1).shape;
  const Index channels = op.input(0).shape[3];
  const Index groups = channels / filter[3];
  require(groups > 0 && channels % filter[3] == 0, Code::ShapeMismatch,
          "the input has {} channels; expected the filter's {}, or a multiple", channels, filter[3]);
  require(filter[0] % groups == 0, Code::ShapeMismatch, "{} filters do not divide into {} groups", filter[0], groups);
  set_image_output(op, filter[0]);
}

void lower_conv(Lowering& op) {
  const Index group_channels = op.input(1).shape[3];
  const Index groups = op.input(0).shape[3] / group_channels;
  const Value x = image_input(op, 0, groups == 1 && has_one_scale(op.input(1).tensor));
  const Index group_units = op.input(1).shape[0] / groups;
  const auto product = [&](Value filter, Index first) {
    const Index channels = filter.shape()[0] / group_units * group_channels;
    const Value read = groups == 1 ? x : slice(x, 3, first / group_units * group_channels, channels);
    return convolution(read, transpose(filter, {1, 2, 3, 0}), window_of(op));
  };
  finish_layer(op, product_by_units(op.value(1), 0, product, groups == 1 ? 1 : group_units));
}

// filter: [1, height, width, in_channels * multiplier]. As in TFLite, the shapes overrule the depth_multiplier option.
void configure_depthwise(Op& op) {
  check_image_layer(op);
  const Shape& filter = op.input(1).shape;
  const Index channels = op.input(0).shape[3];
  require_shape(op.input(1), {1, filter[1], filter[2], filter[3]});
  require(channels > 0 && filter[3] % channels == 0, Code::ShapeMismatch,
          "the filter has {} channels; expected a multiple of the input's {}", filter[3], channels);
  set_image_output(op, filter[3]);
}

void lower_depthwise(Lowering& op) {
  const Shape& shape = op.input(0).shape;
  const Index channels = op.output_shape()[3];
  Strided repeated = Strided::whole(shape);
  repeated.shape.push_back(channels / shape[3]);
  repeated.strides.push_back(0);
  const Value image = image_input(op, 0);
  const Value x =
      channels == shape[3] ? image : reshape(view(image, repeated), {shape[0], shape[1], shape[2], channels});
  const auto product = [&](Value filter, Index first) {
    return depthwise_convolution(slice(x, 3, first, filter.shape()[3]), filter, window_of(op));
  };
  finish_layer(op, product_by_units(op.value(1), 3, product));
}

// The window slides over the output, and must give the input's size.
kernels::Window transposed_window(const Op& op, const Shape& output) {
  return window_over(op, output, op.input(1).shape[1], op.input(1).shape[2]);
}

// filter: [out_channels, height, width, in_channels].
void configure_transposed(Op& op) {
  check_image_layer(op, transposed_layer);
  const Shape& x = op.input(transposed_layer.input).shape;
  const Shape& filter = op.input(1).shape;
  require(x[3] == filter[3], Code::ShapeMismatch, "the input has {} channels; expected the filter's {}", x[3],
          filter[3]);
  check_bias_length(op, filter[0], transposed_layer);
  for (const char* name : {"stride_h", "stride_w"}) positive_option(op, name);
  op.add_macs({x[0], x[1], x[2], op.input(1).count()});
  const kernels::Window window = transposed_window(op, set_transposed_shape(op, filter[0]));
  require_shape(op.input(transposed_layer.input), {x[0], window.out_h, window.out_w, x[3]});
}

void lower_transposed(Lowering& op) {
  const kernels::Window window = transposed_window(op, op.output_shape());
  const Value x = image_input(op, transposed_layer.input);
  const auto product = [&](Value filter, Index /*first*/) {
    return transposed_convolution(x, transpose(filter, {1, 2, 3, 0}), window);
  };
  finish_layer(op, product_by_units(op.value(1), 0, product), transposed_layer);
}

int conv_float_version(const Subgraph& subgraph, const Operator& op) {
  const Shape &input = subgraph.tensors[op.inputs[0]].shape, &filter = subgraph.tensors[op.inputs[1]].shape;
  const bool is_grouped = input.size() == 4 && filter.size() == 4 && input[3] != filter[3];
  return is_grouped ? 6 : 1;
}

int depthwise_float_version(const Subgraph& /*subgraph*/, const Operator& op) {
  return op.options.integer("dilation_w_factor", 1) != 1 || op.options.integer("dilation_h_factor", 1) != 1 ? 2 : 1;
}

int transposed_float_version(const Subgraph& /*subgraph*/, const Operator& op) {
  return op.options.flag("fused_activation_function") ? 4 : op.inputs.size() == 4 ? 3 : 1;
}

}  // namespace

Family convolution_operators() {
  return {
      {.type = "CONV_2D",
       .inputs = {2, 3},
       .options = "Conv2DOptions",
       .configure = configure_conv,
       .lower = lower_conv,
       .parameters = {1, 2},
       .biases = {2},
       .units_axis = 0,
       .quantization = {.layer = WeightedLayer{.int4_version = 7},
                        .clamp_options = "Conv2DOptions",
                        .reads_uint8_as_signed = true,
                        .int8 = IntegerKernel{.version = 3},
                        .int16 = IntegerKernel{.version = 4, .release = "2.3.0"},
                        .float_version = conv_float_version}},
      {.type = "DEPTHWISE_CONV_2D",
       .inputs = {2, 3},
       .options = "DepthwiseConv2DOptions",
       .configure = configure_depthwise,
       .lower = lower_depthwise,
       .parameters = {1, 2},
       .biases = {2},
       .units_axis = 3,
       .quantization = {.layer = WeightedLayer{.channel_axis = 3},
                        .clamp_options = "DepthwiseConv2DOptions",
                        .int8 = IntegerKernel{.version = 3},
                        .int16 = IntegerKernel{.version = 5, .release = "2.3.0"},
                        .float_version = depthwise_float_version}},
      {.type = "TRANSPOSE_CONV",
       .inputs = {3, 4},
       .options = "TransposeConvOptions",
       .configure = configure_transposed,
       .lower = lower_transposed,
       .parameters = {1, 3},
       .biases = {3},
       .units_axis = 0,
       .quantization = {.layer = WeightedLayer{.input = transposed_layer.input, .bias = transposed_layer.bias},
                        .clamp_options = "TransposeConvOptions",
                        .int8 = IntegerKernel{.version = 2, .release = "2.2.0"},
                        .int16 = IntegerKernel{.version = 2, .release = "2.4.0"},
                        .float_version = transposed_float_version}},
  };
}

}  // namespace circlet
