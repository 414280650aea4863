// Kernels of a normalization of rows, and of its gradients.
#include "kernels/normalization.h"

#include "backends/cpu/kernels.h"

namespace circlet::cpu {
namespace {

const kernels::Moments* moments_in(const Call& call) { return reinterpret_cast<const kernels::Moments*>(call.in(2)); }

}  // namespace

Kernel kernel_for(const prim::Normalize& normalize, Site site) {
  return [normalize, rows = site.node.count() / normalize.norm.width](const Call& call) {
    const kernels::Range share = call.part.of(call.samples * rows);
    const Index first = share.begin * normalize.norm.width;
    kernels::Epilogue epilogue = call.epilogue_at(first);
    if (normalize.has_offset) epilogue.bias = call.in(normalize.has_scale ? 2 : 1);
    kernels::normalize(normalize.norm, share.size(), call.in(0) + first, normalize.has_scale ? call.in(1) : nullptr,
                       call.out() + first, epilogue);
  };
}

Kernel kernel_for(const prim::RowMoments& moments, Site site) {
  return [norm = moments.norm, rows = site.node.shape[0]](const Call& call) {
    const kernels::Range share = call.part.of(call.samples * rows);
    kernels::row_moments(norm, share.size(), call.in(0) + share.begin * norm.width,
                         reinterpret_cast<kernels::Moments*>(call.out()) + share.begin);
  };
}

Kernel kernel_for(const prim::NormalizeGradient& gradient, Site site) {
  return [norm = gradient.norm, rows = site.node.count() / gradient.norm.width](const Call& call) {
    const kernels::Range share = call.part.of(call.samples * rows);
    const Index first = share.begin * norm.width;
    kernels::normalize_gradient(norm, share.size(), call.in(0) + first, call.in(1) + first,
                                moments_in(call) + share.begin, call.inputs.size() > 3 ? call.in(3) : nullptr,
                                call.out() + first, call.epilogue_at(first));
  };
}

Kernel kernel_for(const prim::ScaleGradient& gradient, Site site) {
  return [norm = gradient.norm, rows = site.input(0).count() / gradient.norm.width](const Call& call) {
    const kernels::Range columns = call.part.of(norm.width, kernels::cache_line_floats);
    if (!call.accumulate) std::fill_n(call.out() + columns.begin, columns.size(), 0.0F);
    kernels::add_scale_gradient(norm, call.samples * rows, columns, call.in(0), call.in(1), moments_in(call),
                                call.out());
  };
}

}  // namespace circlet::cpu
