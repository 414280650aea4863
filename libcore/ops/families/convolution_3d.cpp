// Convolutions of volumes [batch, depth, height, width, channels], as sums of 2-D convolutions over the depth taps.
#include "ops/checks.h"
#include "ops/layer.h"
#include "ops/registry.h"
#include "ops/window.h"
#include "primitives/constant.h"
#include "primitives/convolution.h"
#include "primitives/movement.h"

namespace circlet {
namespace {

// The window slides over a source volume and gives a target volume. A transposed convolution runs from the target back
// to the source. Either way the filter is [depth, height, width, source channels, target channels].
struct VolumeWindow {
  VolumeWindow(const Op& op, const Shape& source_shape)
      : source(source_shape),
        filter(op.input(1).shape),
        stride(positive_option(op, "stride_d")),
        dilation(positive_option(op, "dilation_d_factor")),
        depth(slide(op, source[1], filter[0], stride, dilation)),
        plane(window_over(op, {source[0], source[2], source[3], source[4]}, filter[1], filter[2])),
        target{source[0], depth.outputs, plane.out_h, plane.out_w, filter[4]} {}

  // The planes of the source and of the target that one depth tap connects; perhaps none.
  std::pair<Strided, Strided> planes_of(Index tap) const {
    const Index shift = tap * dilation - depth.pad_before;
    const auto first_reaching = [&](Index source_plane) {
      return std::clamp<Index>((source_plane - shift + stride - 1) / stride, 0, depth.outputs);
    };
    const Index first = first_reaching(0);
    const Index count = first_reaching(source[1]) - first;
    return {Strided::whole(source).sliced(1, count > 0 ? first * stride + shift : 0, count, count > 1 ? stride : 1),
            Strided::whole(target).sliced(1, first, count)};
  }

  Shape source;
  Shape filter;
  Index stride;
  Index dilation;
  WindowAxis depth;
  kernels::Window plane;
  Shape target;
};

void check_volume_layer(const Op& op, Layer layer, int input_channel_axis, int output_channel_axis) {
  check_layer_types(op, layer);
  require_rank(op.input(layer.input), 5);
  const Operand filter = op.input(layer.weights);
  require_rank(filter, 5);
  require(filter.count() > 0, Code::ShapeMismatch, "the filter is empty");
  const Index channels = op.input(layer.input).shape[4];
  require(channels == filter.shape[input_channel_axis], Code::ShapeMismatch,
          "the input has {} channels; expected the filter's {}", channels, filter.shape[input_channel_axis]);
  check_bias_length(op, filter.shape[output_channel_axis], layer);
}

void add_volume_macs(Op& op, const Shape& target) {
  op.add_macs({target[0], target[1], target[2], target[3], op.input(1).count()});
}

Value sum_over_taps(const Lowering& op, Value x, const VolumeWindow& window, bool transposed) {
  const Index taps = window.filter[0];
  require(taps <= limits::unrolled_operators, Code::LimitExceeded, "the filter is {} deep; the limit is {}", taps,
          limits::unrolled_operators);
  const Value filter = transposed ? transpose(op.value(1), {0, 1, 2, 4, 3}) : op.value(1);
  const Shape tap_shape(filter.shape().begin() + 1, filter.shape().end());
  const auto convolve = transposed ? transposed_convolution : convolution;
  std::vector<Piece> pieces;
  for (Index tap = 0; tap < taps; ++tap) {
    auto [from, to] = window.planes_of(tap);
    if (transposed) std::swap(from, to);
    const Shape& shape = from.shape;
    if (element_count(shape) == 0) continue;
    const Value images = reshape(view(x, from), {shape[0] * shape[1], shape[2], shape[3], shape[4]});
    pieces.push_back({convolve(images, reshape(slice(filter, 0, tap, 1), tap_shape), window.plane), to});
  }
  return pieces.empty() ? zeros(op.graph(), op.output_shape()) : sum_pieces(op.output_shape(), pieces);
}

void configure_conv_3d(Op& op) {
  check_volume_layer(op, {}, 3, 4);
  const VolumeWindow window(op, op.input(0).shape);
  op.set_shape(window.target);
  add_volume_macs(op, window.target);
}

void lower_conv_3d(Lowering& op) {
  finish_layer(op, sum_over_taps(op, op.value(0), VolumeWindow(op, op.input(0).shape), false));
}

void configure_transposed_3d(Op& op) {
  check_volume_layer(op, transposed_layer, 4, 3);
  for (const char* name : {"stride_d", "stride_h", "stride_w"}) positive_option(op, name);
  const Operand x = op.input(transposed_layer.input);
  add_volume_macs(op, x.shape);
  require_shape(x, VolumeWindow(op, set_transposed_shape(op, op.input(1).shape[3])).target);
}

void lower_transposed_3d(Lowering& op) {
  const VolumeWindow window(op, op.output_shape());
  finish_layer(op, sum_over_taps(op, op.value(transposed_layer.input), window, true), transposed_layer);
}

}  // namespace

Family convolution_3d_operators() {
  return {
      {.type = "CONV_3D",
       .inputs = {2, 3},
       .options = "Conv3DOptions",
       .configure = configure_conv_3d,
       .lower = lower_conv_3d,
       .parameters = {1, 2},
       .biases = {2}},
      {.type = "CONV_3D_TRANSPOSE",
       .inputs = {3, 4},
       .options = "Conv3DOptions",
       .configure = configure_transposed_3d,
       .lower = lower_transposed_3d,
       .parameters = {1, 3},
       .biases = {3}},
  };
}

}  // namespace circlet
