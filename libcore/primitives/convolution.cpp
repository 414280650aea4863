#include "primitives/convolution.h"

#include "primitives/gradient_rules.h"
#include "primitives/movement.h"
#include "primitives/update.h"

namespace circlet {
namespace {

using Gives = prim::Convolution::Gives;

Value swap_channels(Value filter) { return transpose(filter, {0, 1, 3, 2}); }

Value convolve(Gives gives, prim::Convolution geometry, Value a, Value b, bool over_samples = false) {
  geometry.gives = gives;
  return a.graph->add({.primitive = make_primitive(geometry),
                       .inputs = {a.id, b.id},
                       .shape = geometry.shape_of(gives),
                       .sums_samples = over_samples});
}

}  // namespace

Value convolution(Value x, Value filter, const kernels::Window& window) {
  const Index channels = x.shape()[3];
  const kernels::Conv conv{window, channels, filter.shape()[3], channels / filter.shape()[2]};
  return convolve(Gives::Output, {.conv = conv, .batch = x.shape()[0]}, x, filter);
}

Value transposed_convolution(Value x, Value filter, const kernels::Window& window) {
  return convolve(Gives::InputGradient, {.conv = {window, filter.shape()[3], x.shape()[3]}, .batch = x.shape()[0]}, x,
                  filter);
}

Value depthwise_convolution(Value x, Value filter, const kernels::Window& window) {
  const Index channels = x.shape()[3];
  const kernels::Conv conv{window, channels, channels, channels};
  return convolve(Gives::Output, {.conv = conv, .batch = x.shape()[0], .depthwise = true}, x, filter);
}

void gradient_rule(const prim::Convolution& convolution, Backward& b) {
  const Value x = b.input(0);
  const Value filter = b.input(1);
  const bool sums = b.gradient.per_sample() && !filter.per_sample();
  const Value other_way = !b.needs(0) || convolution.depthwise ? filter : swap_channels(filter);
  if (convolution.gives == Gives::Output) {
    if (b.needs(1)) b.give(1, convolve(Gives::FilterGradient, convolution, x, b.gradient, sums));
    if (b.needs(0)) b.give(0, convolve(Gives::InputGradient, convolution, b.gradient, other_way));
  } else {
    if (b.needs(1)) b.give(1, swap_channels(total(convolve(Gives::FilterGradient, convolution, b.gradient, x, sums))));
    if (b.needs(0)) b.give(0, convolve(Gives::Output, convolution, b.gradient, other_way));
  }
}

}  // namespace circlet
