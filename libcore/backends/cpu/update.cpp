// Kernels of a step's end: adding up the workers' gradients, clipping them, and the optimizer.
#include <cmath>

#include "backends/cpu/cpu_backend.h"
#include "backends/cpu/kernels.h"
#include "kernels/optimizer.h"

namespace circlet::cpu {

// In their order, so that the result does not depend on timing.
void add_up_workers(Host& host, const float* first, float* total, kernels::Range range) {
  const float* const* copies = host.copies_of(first);
  if (host.workers == 0) std::fill(total + range.begin, total + range.end, 0.0F);
  if (host.workers > 0 && first != total) std::copy(first + range.begin, first + range.end, total + range.begin);
  kernels::Loop loop;
  loop.append({range.size(), {1, 1}});
  for (int worker = 1; worker < host.workers; ++worker) {
    kernels::reduce(kernels::Reduction::Sum, loop, total + range.begin, copies[worker] + range.begin);
  }
}

Kernel kernel_for(const prim::SumWorkers& /*sum*/, Site site) {
  return [count = site.node.count()](const Call& call) {
    add_up_workers(*call.host, call.in(0), call.out(), call.part.of(count, kernels::cache_line_floats));
  };
}

Kernel kernel_for(const prim::SquaredNorm& norm, Site site) {
  return [norm, count = site.input(0).count(), is_partial = site.input(0).sums_samples](const Call& call) {
    const kernels::Range range = call.part.of(count, kernels::cache_line_floats);
    Host& host = *call.host;
    host.slots[norm.slot] +=
        kernels::sum_of_squares(host.copies_of(call.in(0)), is_partial ? host.workers : 1, range.begin, range.size());
  };
}

Kernel kernel_for(const prim::Clip& clip, Site /*site*/) {
  return [clip](const Call& call) {
    double squared_norm = 0;
    for (const Host& thread : call.host->all_threads) squared_norm += thread.slots[clip.norm_slot];
    auto step = call.host->argument<kernels::UpdateStep>(clip.step_slot);
    step.gradient_scale = static_cast<float>(std::min(clip.limit / (std::sqrt(squared_norm) + 1e-6), 1.0));
    call.host->set_argument(clip.step_slot, step);
  };
}

Kernel kernel_for(const prim::Update& update, Site site) {
  return [update, count = site.input(0).count(), is_partial = site.input(0).sums_samples](const Call& call) {
    const kernels::Range range = call.part.of(count, kernels::cache_line_floats);
    const auto state = [&](std::size_t input) {
      return input < call.inputs.size() ? reinterpret_cast<float*>(call.inputs[input].data) + range.begin : nullptr;
    };
    Host& host = *call.host;
    kernels::update(host.argument<kernels::UpdateStep>(update.step_slot), host.copies_of(call.in(0)),
                    is_partial ? host.workers : 1, range.begin, range.size(), state(1), state(2), state(3));
  };
}

Kernel kernel_for(const prim::Accumulate& accumulate, Site site) {
  return [accumulate, count = site.input(0).count()](const Call& call) {
    const kernels::Range range = call.part.of(count, kernels::cache_line_floats);
    if (range.size() == 0) return;
    const float* x = call.in(0) + range.begin;
    float* sum = reinterpret_cast<float*>(call.inputs[1].data) + range.begin;
    kernels::Loop loop;
    loop.append({range.size(), {1, 1, accumulate.squares ? 1 : 0}});
    accumulate.squares ? kernels::sum_products(loop, sum, x, x)
                       : kernels::reduce(kernels::Reduction::Sum, loop, sum, x);
  };
}

Kernel kernel_for(const prim::Keep& /*keep*/, Site /*site*/) { return do_nothing; }

}  // namespace circlet::cpu
