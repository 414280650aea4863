// Windows that slide over images of floats: convolutions, pools, and their gradients.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backends/c/emitters.h"
#include "backends/c/epilogue.h"

namespace circlet::c {
namespace {

using Gives = prim::Convolution::Gives;

// A Sliding of libkernels/portable/sliding.c.
std::string sliding_record(Site& site, const kernels::Conv& conv, Index images, bool backwards = false) {
  const auto axis = [&](Index in, Index out, Index taps, Index stride, Index dilation, Index pad) {
    // A step that is never taken may be of any size, and would overflow the routines' offsets.
    if (out == 1 && !backwards) stride = 1;
    if (taps == 1) dilation = 1;
    const Shape members =
        backwards ? Shape{out, in, taps, 1, -dilation, pad, stride} : Shape{in, out, taps, stride, dilation, -pad, 1};
    return fmt::format("{{{}}}", fmt::join(members, ", "));
  };
  const kernels::Window& w = conv.window;
  return site.record("Sliding", fmt::format("{{{}, {}, {}, {}, {}, {}}}",
                                            axis(w.in_h, w.out_h, w.kernel_h, w.stride_h, w.dilation_h, w.pad_top),
                                            axis(w.in_w, w.out_w, w.kernel_w, w.stride_w, w.dilation_w, w.pad_left),
                                            images, backwards ? conv.out_channels : conv.in_channels,
                                            backwards ? conv.in_channels : conv.out_channels, conv.groups));
}

std::string sliding_record(Site& site, const kernels::Pool& pool) {
  return sliding_record(site, {pool.window, pool.channels, pool.channels}, site.node.shape[0]);
}

// The steps of a FilterLayout: by group, tap, source channel and result channel.
std::array<Index, 4> filter_steps(const prim::Convolution& convolution) {
  const kernels::Conv& conv = convolution.conv;
  const Index in = conv.in_channels / conv.groups, out = conv.out_channels / conv.groups;
  const Index unit = conv.window.kernel_h * conv.window.kernel_w * in;
  if (convolution.depthwise) return {1, conv.out_channels, 1, 1};
  if (convolution.gives == Gives::InputGradient) {
    return convolution.in_file_order ? std::array<Index, 4>{out * unit, in, unit, 1}
                                     : std::array<Index, 4>{out * in, conv.out_channels * in, in, 1};
  }
  return convolution.in_file_order ? std::array<Index, 4>{out * unit, in, 1, unit}
                                   : std::array<Index, 4>{out, in * conv.out_channels, conv.out_channels, 1};
}

std::string filter_record(Site& site, const prim::Convolution& convolution) {
  const bool has_bytes = convolution.coded && convolution.gives != Gives::FilterGradient;
  const prim::Convolution::Coded coded = has_bytes ? *convolution.coded : prim::Convolution::Coded{};
  const int flip = coded.is_signed ? 128 : 0;
  return site.record("FilterLayout", fmt::format("{{{}, {{{}, {}}}, {:d}}}", fmt::join(filter_steps(convolution), ", "),
                                                 flip, coded.zero + flip, coded.has_channel_scales));
}

// Its scales go with the result's channels, where an input gradient's go with the source's.
void write_convolution_by_bytes(const prim::Convolution& convolution, Site& site) {
  const std::string filter = fmt::format("&({}){{{}, {}, {:d}}}", site.routine("ScaledBytes"), site.in(1), site.in(2),
                                         convolution.coded->has_channel_scales);
  site.call("add_convolution",
            {sliding_record(site, convolution.conv, convolution.batch), filter_record(site, convolution),
             site.routine("times_scaled_bytes"), site.in(0), filter, "NULL", site.out()});
}

void write_convolution(const prim::Convolution& convolution, Site& site) {
  const bool has_bytes = convolution.coded.has_value();
  if (has_bytes && convolution.gives == Gives::Output && !convolution.depthwise)
    return write_convolution_by_bytes(convolution, site);
  const char* products = convolution.depthwise ? (has_bytes ? "taps_of_bytes" : "taps_of_floats")
                                               : (has_bytes ? "times_bytes" : "times_floats");
  site.call(convolution.depthwise ? "add_depthwise" : "add_convolution",
            {sliding_record(site, convolution.conv, convolution.batch, convolution.gives == Gives::InputGradient),
             filter_record(site, convolution), site.routine(products), site.in(0), site.in(1),
             has_bytes ? site.in(2) : "NULL", site.out()});
}

void write_filter_gradient(const prim::Convolution& convolution, Site& site) {
  const std::string sliding = sliding_record(site, convolution.conv, convolution.batch);
  const prim::Convolution::Coded coded = convolution.coded.value_or(prim::Convolution::Coded{});
  const std::string form = site.record(
      "Activations", fmt::format("{{{:d}, {}, {}}}", convolution.coded.has_value(), coded.zero, literal(coded.scale)));
  if (convolution.depthwise) {
    site.call("add_depthwise_filter_gradient", {sliding, form, site.in(0), site.in(1), site.out()});
  } else {
    site.call("add_filter_gradient", {sliding, filter_record(site, convolution),
                                      site.routine(convolution.in_file_order ? "times_spaced_floats" : "times_floats"),
                                      form, site.in(0), site.in(1), site.out()});
  }
}

}  // namespace

void emit(const prim::Convolution& convolution, Site& site) {
  if (site.node.count() == 0) return;
  start_sums(site);
  if (convolution.traits().macs > 0) {
    (convolution.gives == Gives::FilterGradient ? write_filter_gradient : write_convolution)(convolution, site);
  }
  finish_sums(site);
}

void emit(const prim::Pool& pool, Site& site) {
  if (site.node.count() == 0) return;
  site.call(pool.takes_maximum ? "pool_maxima" : "pool_means",
            {sliding_record(site, pool.pool), site.in(0), site.out()});
}

void emit(const prim::PoolGradient& gradient, Site& site) {
  if (site.node.count() == 0) return;
  start_sums(site);
  if (site.input(0).count() == 0) return;
  const std::string sliding = sliding_record(site, gradient.of.pool);
  if (gradient.of.takes_maximum) {
    site.call("add_maxima_gradient", {sliding, site.in(0), site.in(1), site.out()});
  } else {
    site.call("add_means_gradient", {sliding, site.in(0), site.out()});
  }
}

}  // namespace circlet::c
