// MediaPipe's custom layers, which LiteRT's XNNPACK delegate runs too. Their options are the runtime's own C structs.
#include <algorithm>
#include <cmath>
#include <string_view>

#include "format/flatbuffer/custom_options.h"
#include "ops/checks.h"
#include "ops/fused_activation.h"
#include "ops/layer.h"
#include "ops/registry.h"
#include "ops/window.h"
#include "primitives/binary.h"
#include "primitives/constant.h"
#include "primitives/convolution.h"
#include "primitives/movement.h"
#include "primitives/pooling.h"
#include "primitives/ranking.h"
#include "primitives/tabulate.h"
#include "primitives/unary.h"

namespace circlet {
namespace {

// The structs start with the padding, and count SAME and VALID from 1 where the schema counts them from 0.
Options with_schema_padding(Options options) {
  const Index padding = options.integer("padding");
  require(padding == 1 || padding == 2, Code::BadOption, "the padding is {}; expected 1 (SAME) or 2 (VALID)", padding);
  options.fields[0].value = padding - 1;
  return options;
}

Options read_deconvolution_struct(const Bytes& bytes) {
  return with_schema_padding(read_struct_options(bytes, {"padding", "stride_w", "stride_h"}));
}

Options read_pool_struct(const Bytes& bytes) {
  return with_schema_padding(read_struct_options(
      bytes, {"padding", "stride_w", "stride_h", "filter_width", "filter_height", "fused_activation_function"}));
}

void check_float_images(const Op& op) {
  for (int i = 0; i < op.input_count(); ++i) require_type(op.input(i), {TensorType::Float32});
  for (int i = 0; i < op.output_count(); ++i) require_type(op.output(i), {TensorType::Float32});
  require_rank(op.input(0), 4);
}

// Several sizes of the output fit one input. XNNPACK takes the declared one. Where that does not fit, as after a change
// of the input's shape, MediaPipe's own rule decides.
Index deconvolved_size(const Op& op, int axis, std::string_view stride_option) {
  const Index inputs = op.input(0).shape[axis], kernel = op.input(1).shape[axis];
  const Index stride = positive_option(op, stride_option);
  require(inputs > 0 && inputs <= limits::tensor_elements / stride, Code::ShapeMismatch,
          "the input has {} pixels along axis {}, for a stride of {}", inputs, axis, stride);
  const bool is_padded = op.options().integer("padding") == 0;
  const Index last_start = stride * (inputs - 1), least = last_start + (is_padded ? 1 : kernel);
  const Shape& declared = op.output().shape;
  if (declared.size() == 4 && declared[axis] >= least && declared[axis] < least + stride) return declared[axis];
  return last_start + (is_padded ? std::min(kernel, (inputs - 1) % stride + 1) : kernel);
}

// filter: [out_channels, height, width, in_channels].
void configure_deconvolution(Op& op) {
  check_float_images(op);
  require_rank(op.input(1), 4);
  const Shape &x = op.input(0).shape, &filter = op.input(1).shape;
  require(op.input(1).count() > 0, Code::ShapeMismatch, "the filter is empty");
  require(x[3] == filter[3], Code::ShapeMismatch, "the input has {} channels; expected the filter's {}", x[3],
          filter[3]);
  require_shape(op.input(2), {filter[0]});
  op.set_shape({x[0], deconvolved_size(op, 1, "stride_h"), deconvolved_size(op, 2, "stride_w"), filter[0]});
  op.add_macs({x[0], x[1], x[2], op.input(1).count()});
}

void lower_deconvolution(Lowering& op) {
  const kernels::Window window = window_over(op, op.output_shape(), op.input(1).shape[1], op.input(1).shape[2]);
  const auto product = [&](Value filter, Index /*first*/) {
    return transposed_convolution(op.value(0), transpose(filter, {1, 2, 3, 0}), window);
  };
  finish_layer(op, product_by_units(op.value(1), 0, product));
}

void configure_indexed_pool(Op& op) {
  check_float_images(op);
  const Index activation = op.options().integer("fused_activation_function");
  require(activation >= 0 && activation <= 3, Code::BadOption, "the fused activation is {}; expected one from 0 to 3",
          activation);
  const Shape& x = op.input(0).shape;
  const kernels::Window window = pool_window(op);
  for (const int position : {0, 1}) op.set_shape({x[0], window.out_h, window.out_w, x[3]}, position);
}

// The second output tells each maximum's place in its window, row by row, as a float with 0.1 added.
void lower_indexed_pool(Lowering& op) {
  const kernels::Window w = pool_window(op);
  const Shape& shape = op.output_shape();
  require(element_count(Shape{element_count(shape), w.kernel_h, w.kernel_w}) <= limits::tensor_elements,
          Code::LimitExceeded, "its windows have more than {} elements in all", limits::tensor_elements);
  op.set(activated(op, max_pool(op.value(0), w)), 0);

  const Index below = std::max<Index>((w.out_h - 1) * w.stride_h + w.kernel_h - w.pad_top - w.in_h, 0);
  const Index right = std::max<Index>((w.out_w - 1) * w.stride_w + w.kernel_w - w.pad_left - w.in_w, 0);
  const Value padded = pad(op.value(0), {0, w.pad_top, w.pad_left, 0}, {0, below, right, 0}, -INFINITY);
  const Shape step = dense_strides(padded.shape());
  const Value taps = view(padded, {{shape[0], w.out_h, w.out_w, shape[3], w.kernel_h, w.kernel_w},
                                   {step[0], step[1] * w.stride_h, step[2] * w.stride_w, 1, step[1], step[2]}});
  const Value places = ranking(reshape(taps, {element_count(shape), w.kernel_h * w.kernel_w}), 1, Order::LargestFirst);
  op.set(affine(convert(places, Element::Real), 1, 0.1), 1);
}

void configure_unpooling(Op& op) {
  check_float_images(op);
  const Shape& x = op.input(0).shape;
  require_shape(op.input(1), x);
  for (const char* name : {"stride_h", "stride_w"}) positive_option(op, name);
  op.set_shape({x[0], element_count(Shape{x[1], positive_option(op, "filter_height")}),
                element_count(Shape{x[2], positive_option(op, "filter_width")}), x[3]});
}

// Each element goes to its place in a window of zeros.
void lower_unpooling(Lowering& op) {
  const Index height = op.options().integer("filter_height"), width = op.options().integer("filter_width");
  require(op.options().integer("stride_h") == height && op.options().integer("stride_w") == width,
          Code::UnsupportedOperator, "strides that differ from the window cannot run");
  const Shape& shape = op.input(0).shape;
  const Shape spread{shape[0] * shape[1], 1, shape[2], 1, shape[3]};
  const Value x = reshape(op.value(0), spread), places = convert(reshape(op.value(1), spread), Element::Integer);
  const Value window = reshape(iota(op.graph(), height * width), {height, 1, width, 1});
  op.set(select(equal(places, window), x, scalar(x, 0)));
}

}  // namespace

Family mediapipe_layers_operators() {
  return {
      {.type = "Convolution2DTransposeBias",
       .inputs = 3,
       .custom = {.read_options = read_deconvolution_struct},
       .configure = configure_deconvolution,
       .lower = lower_deconvolution,
       .parameters = {1, 2},
       .biases = {2},
       .units_axis = 0},
      {.type = "MaxPoolingWithArgmax2D",
       .outputs = 2,
       .custom = {.read_options = read_pool_struct},
       .configure = configure_indexed_pool,
       .lower = lower_indexed_pool},
      {.type = "MaxUnpooling2D",
       .inputs = 2,
       .custom = {.read_options = read_pool_struct},
       .configure = configure_unpooling,
       .lower = lower_unpooling,
       .limits = "The strides must equal the window."},
  };
}

}  // namespace circlet
