#include "primitives/convolution.h"

#include "kernels/conv.h"
#include "kernels/depthwise.h"
#include "primitives/movement.h"
#include "primitives/update.h"

namespace circlet {
namespace {

// A convolution ties three tensors together, and each of its kernels computes one of them from the other two.
enum class Gives {
  Output,          // from x and the filter
  InputGradient,   // from dy and the filter, its channel axes swapped unless depthwise
  FilterGradient,  // from x and dy
};

struct Geometry {
  kernels::Conv conv;
  Index batch = 1;
  bool depthwise = false;

  Shape shape_of(Gives gives) const {
    const kernels::Window& w = conv.window;
    if (gives == Gives::Output) return {batch, w.out_h, w.out_w, conv.out_channels};
    if (gives == Gives::InputGradient) return {batch, w.in_h, w.in_w, conv.in_channels};
    if (depthwise) return {1, w.kernel_h, w.kernel_w, conv.out_channels};
    return {w.kernel_h, w.kernel_w, conv.in_channels / conv.groups, conv.out_channels};
  }

  Index macs() const {
    Shape factors = shape_of(Gives::FilterGradient);
    factors.insert(factors.end(), {batch, conv.window.out_h, conv.window.out_w});
    return element_count(factors);
  }
};

Value convolve(Gives gives, const Geometry& geometry, Value a, Value b, bool over_samples = false);

Value swap_channels(Value filter) { return transpose(filter, {0, 1, 3, 2}); }

Primitive::Traits traits_of(Gives gives, const Geometry& geometry) {
  constexpr std::string_view names[2][3] = {{"conv", "conv input gradient", "conv filter gradient"},
                                            {"depthwise", "depthwise input gradient", "depthwise filter gradient"}};
  return {.name = names[geometry.depthwise ? 1 : 0][static_cast<int>(gives)],
          .differentiable = {0, 1},
          .fuses = gives == Gives::FilterGradient ? Fuses::Nothing : Fuses::Everything,
          .channels = geometry.shape_of(gives).back(),
          .macs = geometry.macs()};
}

class Convolution : public Primitive {
 public:
  Convolution(Gives gives, const Geometry& geometry)
      : Primitive(traits_of(gives, geometry)), gives_(gives), geometry_(geometry) {}

  Index scratch(const Call& call) const override {
    if (geometry_.depthwise) return 0;
    const Index images = call.samples * geometry_.batch;
    if (gives_ == Gives::Output) return conv_forward_scratch(conv_for(call), images);
    if (gives_ == Gives::InputGradient) return conv_input_gradient_scratch(conv_for(call), images);
    return conv_filter_gradient_scratch(conv_for(call), images);
  }

  void run(const Call& call) const override {
    if (gives_ != Gives::FilterGradient) {
      call.fold_samples({0}, [&](Index first, Index samples) { run_on_images(call, first, samples); });
    } else if (call.output.stride == 0) {
      call.fold_samples({0, 1}, [&](Index first, Index samples) { run_for_filter(call, first, samples); });
    } else {
      for (Index sample = 0; sample < call.samples; ++sample) run_for_filter(call, sample, 1);
    }
  }

  void gradient(Backward& b) const override {
    const Value x = b.input(0);
    const Value filter = b.input(1);
    const bool sums = b.gradient.per_sample() && !filter.per_sample();
    const Value other_way = !b.needs(0) || geometry_.depthwise ? filter : swap_channels(filter);
    if (gives_ == Gives::Output) {
      if (b.needs(1)) b.give(1, convolve(Gives::FilterGradient, geometry_, x, b.gradient, sums));
      if (b.needs(0)) b.give(0, convolve(Gives::InputGradient, geometry_, b.gradient, other_way));
    } else {
      if (b.needs(1)) b.give(1, swap_channels(total(convolve(Gives::FilterGradient, geometry_, b.gradient, x, sums))));
      if (b.needs(0)) b.give(0, convolve(Gives::Output, geometry_, b.gradient, other_way));
    }
  }

 private:
  kernels::Conv conv_for(const Call& call) const {
    kernels::Conv conv = geometry_.conv;
    conv.scratch_goal = call.scratch_goal;
    return conv;
  }
  kernels::Depthwise depthwise() const { return {geometry_.conv.window, geometry_.conv.in_channels}; }

  void run_on_images(const Call& call, Index first, Index samples) const {
    const Index images = samples * geometry_.batch;
    const kernels::Epilogue epilogue = call.epilogue_at(first * call.output.stride);
    const float* x = call.in(0, first);
    const float* filter = call.in(1, first);
    if (geometry_.depthwise) {
      const auto kernel = gives_ == Gives::Output ? kernels::depthwise_forward : kernels::depthwise_input_gradient;
      kernel(depthwise(), images, x, filter, call.out(first), epilogue, call.part);
    } else {
      const auto kernel = gives_ == Gives::Output ? kernels::conv_forward : kernels::conv_input_gradient;
      kernel(conv_for(call), images, x, filter, call.out(first), epilogue, call.scratch, call.part);
    }
  }

  void run_for_filter(const Call& call, Index first, Index samples) const {
    const Index images = samples * geometry_.batch;
    const bool adds = call.accumulate || (first > 0 && call.output.stride == 0);
    const float* x = call.in(0, first);
    const float* dy = call.in(1, first);
    if (geometry_.depthwise) {
      depthwise_filter_gradient(depthwise(), images, x, dy, call.out(first), adds, call.part);
    } else {
      conv_filter_gradient(conv_for(call), images, x, dy, call.out(first), adds, call.scratch, call.part);
    }
  }

  Gives gives_;
  Geometry geometry_;
};

Value convolve(Gives gives, const Geometry& geometry, Value a, Value b, bool over_samples) {
  return a.graph->add({.primitive = std::make_shared<Convolution>(gives, geometry),
                       .inputs = {a.id, b.id},
                       .shape = geometry.shape_of(gives),
                       .sums_samples = over_samples});
}

}  // namespace

Value convolution(Value x, Value filter, const kernels::Window& window) {
  const Index channels = x.shape()[3];
  const kernels::Conv conv{window, channels, filter.shape()[3], channels / filter.shape()[2]};
  return convolve(Gives::Output, {conv, x.shape()[0]}, x, filter);
}

Value transposed_convolution(Value x, Value filter, const kernels::Window& window) {
  return convolve(Gives::InputGradient, {{window, filter.shape()[3], x.shape()[3]}, x.shape()[0]}, x, filter);
}

Value depthwise_convolution(Value x, Value filter, const kernels::Window& window) {
  const Index channels = x.shape()[3];
  return convolve(Gives::Output, {{window, channels, channels, channels}, x.shape()[0], true}, x, filter);
}

}  // namespace circlet
