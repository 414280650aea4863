// Kernels that slide a window over images: convolutions and pools.
#include <array>

#include "backends/cpu/cpu_backend.h"
#include "backends/cpu/kernels.h"
#include "kernels/conv_chain.h"
#include "kernels/depthwise.h"

namespace circlet::cpu {
namespace {

using Gives = prim::Convolution::Gives;

kernels::Conv conv_for(const prim::Convolution& convolution, const Call& call) {
  kernels::Conv conv = convolution.conv;
  // The goals are sized for a core's cache. Where memory is not short, a wide layer's transforms pay even beyond it.
  constexpr Index roomy_goal = Index{1} << 20;
  conv.scratch_goal = call.scratch_goal == plan_target().scratch_goals.front() ? roomy_goal : call.scratch_goal;
  return conv;
}

kernels::Depthwise depthwise_for(const prim::Convolution& convolution) {
  return {convolution.conv.window, convolution.conv.in_channels};
}

void run_on_images(const prim::Convolution& convolution, const Call& call, Index first, Index samples) {
  const Index images = samples * convolution.batch;
  const kernels::Epilogue epilogue = call.epilogue_at(first * call.output.stride);
  const float* x = call.in(0, first);
  const float* filter = call.in(1, first);
  if (convolution.depthwise) {
    const auto kernel =
        convolution.gives == Gives::Output ? kernels::depthwise_forward : kernels::depthwise_input_gradient;
    kernel(depthwise_for(convolution), images, x, filter, call.out(first), epilogue, call.part);
  } else {
    const auto kernel = convolution.gives == Gives::Output ? kernels::conv_forward : kernels::conv_input_gradient;
    kernel(conv_for(convolution, call), images, x, filter, call.out(first), epilogue, call.scratch, call.part);
  }
}

void run_for_filter(const prim::Convolution& convolution, const Call& call, Index first, Index samples) {
  const Index images = samples * convolution.batch;
  const bool adds = call.accumulate || (first > 0 && call.output.stride == 0);
  const float* x = call.in(0, first);
  const float* dy = call.in(1, first);
  if (convolution.depthwise) {
    depthwise_filter_gradient(depthwise_for(convolution), images, x, dy, call.out(first), adds, call.part);
  } else {
    conv_filter_gradient(conv_for(convolution, call), images, x, dy, call.out(first), adds, call.scratch, call.part);
  }
}

using ChainLinks = std::array<kernels::ChainLink, kernels::most_chain_links>;

// Fills in all but the pointers.
std::span<kernels::ChainLink> describe_links(const prim::ConvolutionChain& chain, ChainLinks& room) {
  std::ranges::transform(chain.links, room.begin(), [](const prim::ConvolutionChain::Link& link) {
    return kernels::ChainLink{link.convolution.conv, link.convolution.depthwise, nullptr, {.clamp = link.clamp}};
  });
  return std::span(room).first(chain.links.size());
}

}  // namespace

Kernel kernel_for(const prim::Convolution& convolution, Site /*site*/) {
  return [&convolution](const Call& call) {
    if (convolution.gives != Gives::FilterGradient) {
      call.fold_samples({0}, [&](Index first, Index samples) { run_on_images(convolution, call, first, samples); });
    } else if (call.output.stride == 0) {
      call.fold_samples({0, 1}, [&](Index first, Index samples) { run_for_filter(convolution, call, first, samples); });
    } else {
      for (Index sample = 0; sample < call.samples; ++sample) run_for_filter(convolution, call, sample, 1);
    }
  };
}

Index scratch_for(const prim::Convolution& convolution, const Call& call) {
  if (convolution.depthwise) return 0;
  const kernels::Conv conv = conv_for(convolution, call);
  const Index images = call.samples * convolution.batch;
  if (convolution.gives == Gives::Output) return conv_forward_scratch(conv, images);
  if (convolution.gives == Gives::InputGradient) return conv_input_gradient_scratch(conv, images);
  return conv_filter_gradient_scratch(conv, images);
}

Kernel kernel_for(const prim::ConvolutionChain& chain, Site /*site*/) {
  return [&chain](const Call& call) {
    ChainLinks room;
    const std::span<kernels::ChainLink> links = describe_links(chain, room);
    int input = 1;
    for (std::size_t i = 0; i < links.size(); ++i) {
      links[i].filter = call.in(input++);
      if (chain.links[i].has_bias) links[i].epilogue.bias = call.in(input++);
    }
    links.back().epilogue = call.epilogue;
    const Index images = call.samples * chain.links.front().convolution.batch;
    conv_chain(links, images, call.in(0), call.out(), call.scratch, call.scratch_goal, call.part);
  };
}

Index scratch_for(const prim::ConvolutionChain& chain, Index goal) {
  ChainLinks room;
  return conv_chain_scratch(describe_links(chain, room), goal);
}

Kernel kernel_for(const prim::Pool& pool, Site site) {
  const auto kernel = pool.takes_maximum ? kernels::max_pool : kernels::average_pool;
  return [&pool, kernel, batch = site.node.shape[0]](const Call& call) {
    kernel(pool.pool, call.samples * batch, call.in(0), call.out(), call.part);
  };
}

Kernel kernel_for(const prim::PoolGradient& gradient, Site site) {
  return [&gradient, batch = site.node.shape[0]](const Call& call) {
    const Index images = call.samples * batch;
    if (gradient.of.takes_maximum) {
      max_pool_gradient(gradient.of.pool, images, call.in(1), call.in(0), call.out(), call.part);
    } else {
      average_pool_gradient(gradient.of.pool, images, call.in(0), call.out(), call.part);
    }
  };
}

}  // namespace circlet::cpu
