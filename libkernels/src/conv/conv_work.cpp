#include "kernels/conv_work.h"

#include "conv/conv_layout.h"
#include "conv/winograd_squares.h"

namespace circlet::kernels {

double conv_work(const Conv& conv, Index images, bool gives_input_gradient) {
  const Conv transformed = gives_input_gradient ? winograd::backward(conv) : conv;
  if (winograd::squares::scratch_size(transformed, images) > 0) return winograd::squares::work(transformed, images);
  constexpr double strips_share = 0.7;  // half the products, and the transforms
  double work = winograd::scratch_size(transformed, images) > 0 ? strips_share : 1;
  for (const Index factor : {pixels_of(conv.window, images), conv.window.kernel_h, conv.window.kernel_w,
                             conv.in_channels / conv.groups, conv.out_channels}) {
    work *= static_cast<double>(factor);
  }
  return work;
}

}  // namespace circlet::kernels
