#include "ops/window.h"

#include "ops/checks.h"

namespace circlet {

WindowAxis slide(const Op& op, Index inputs, Index kernel, Index stride, Index dilation) {
  enum Padding { same, valid };
  const Index padding = op.options().integer("padding");
  require(padding == same || padding == valid, Code::BadOption, "the padding is {}; expected SAME or VALID", padding);
  require(kernel > 0, Code::ShapeMismatch, "the window is empty");
  const Index span = element_count(Shape{kernel - 1, dilation});
  require(span < std::numeric_limits<std::int32_t>::max(), Code::BadOption, "the window spans {} pixels", span);
  if (padding == valid) {
    require(span < inputs + stride, Code::ShapeMismatch, "a window of {} does not fit in {} pixels without padding",
            span + 1, inputs);
    return {(inputs - span - 1 + stride) / stride, 0};
  }
  const Index outputs = (inputs + stride - 1) / stride;
  return {outputs, std::max<Index>((outputs - 1) * stride + span + 1 - inputs, 0) / 2};
}

kernels::Window window_over(const Op& op, const Shape& images, Index kernel_h, Index kernel_w) {
  const auto dilation = [&](std::string_view name) { return op.options().find(name) ? positive_option(op, name) : 1; };
  kernels::Window w{.in_h = images[1],
                    .in_w = images[2],
                    .kernel_h = kernel_h,
                    .kernel_w = kernel_w,
                    .stride_h = positive_option(op, "stride_h"),
                    .stride_w = positive_option(op, "stride_w"),
                    .dilation_h = dilation("dilation_h_factor"),
                    .dilation_w = dilation("dilation_w_factor")};
  const WindowAxis rows = slide(op, w.in_h, kernel_h, w.stride_h, w.dilation_h);
  const WindowAxis columns = slide(op, w.in_w, kernel_w, w.stride_w, w.dilation_w);
  w.out_h = rows.outputs;
  w.out_w = columns.outputs;
  w.pad_top = rows.pad_before;
  w.pad_left = columns.pad_before;
  return w;
}

kernels::Window pool_window(const Op& op) {
  return window_over(op, op.input(0).shape, positive_option(op, "filter_height"), positive_option(op, "filter_width"));
}

}  // namespace circlet
