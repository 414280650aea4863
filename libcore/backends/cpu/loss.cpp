// Kernels of the fused losses, and of the tallies behind any other loss or metric.
#include <array>
#include <numeric>

#include "backends/cpu/kernels.h"

namespace circlet::cpu {
namespace {

// Of a row of scores or targets. One that is alone counts as class 1 above `threshold`.
Index class_in(const float* row, Index width, float threshold) {
  return width == 1 ? static_cast<Index>(*row > threshold) : std::max_element(row, row + width) - row;
}

class LossKernel {
 public:
  LossKernel(const prim::Loss& term, const Shape& shape)
      : term_(term), count_(element_count(shape)), last_axis_(shape.empty() ? 1 : shape.back()) {}

  void operator()(const Call& call) const {
    Host& host = *call.host;
    const Index size = count_ / host.batch->samples_per_run();
    const auto [begin, end] = call.part.of(call.samples);
    for (Index run = begin; run < end; ++run) {
      const Index used = host.batch->samples_in(host.first_run + run) * size;
      for (Index at = 0; at < used; at += size) {
        if (term_.counts_accuracy)
          count_hits(host, host.first_run + run, size, call.in(0, run) + at, call.in(1, run) + at);
        score(host, size, call.in(0, run) + at, call.in(1, run) + at, call.out(run) + at);
      }
      std::fill(call.out(run) + used, call.out(run) + count_, 0.0F);
    }
  }

 private:
  bool is_categorical() const { return term_.kind == kernels::Loss::CrossEntropy; }

  void count_hits(Host& host, Index run, Index size, const float* prediction, const float* target) const {
    const Index width = std::min(last_axis_, size);
    host.slots[term_.correct_slot] += term_.has_one_class
                                          ? kernels::categorical_accuracy(size / width, width, prediction, target)
                                          : kernels::binary_accuracy(size, 0, prediction, target);
    for (Index at = 0; term_.classes_port && host.sink != nullptr && at < size; at += width) {
      const std::array classes{class_in(target + at, width, 0.5F), class_in(prediction + at, width, 0)};
      host.sink->write(*term_.classes_port, run, std::span<const Index>(classes));
    }
  }

  // Of one sample. With class weights, each row has its own.
  void score(Host& host, Index size, const float* prediction, const float* target, float* gradient) const {
    const Index width = std::min(last_axis_, size);
    const auto loss_weight = host.argument<float>(term_.weight_slot);
    double& loss = host.slots[term_.loss_slot];
    if (term_.class_weights.empty()) {
      loss += rows_loss(size / width, width, prediction, target, loss_weight, gradient);
      return;
    }
    const float share_of_row = static_cast<float>(width) / static_cast<float>(size);
    for (Index at = 0; at < size; at += width) {
      const float weight = term_.class_weights[class_in(target + at, width, 0.5F)] * share_of_row;
      loss += weight * rows_loss(1, width, prediction + at, target + at, loss_weight * weight, gradient + at);
    }
  }

  double rows_loss(Index rows, Index width, const float* prediction, const float* target, float weight,
                   float* gradient) const {
    if (const float smoothing = term_.label_smoothing; smoothing > 0) {
      const float spread = smoothing / static_cast<float>(is_categorical() ? width : 2);
      std::transform(target, target + rows * width, gradient, [&](float t) { return t * (1 - smoothing) + spread; });
      target = gradient;
    }
    return is_categorical() ? kernels::loss(term_.kind, rows, width, prediction, target, weight, gradient)
                            : kernels::loss(term_.kind, 1, rows * width, prediction, target, weight, gradient);
  }

  const prim::Loss& term_;
  Index count_;
  Index last_axis_;
};

}  // namespace

Kernel kernel_for(const prim::Loss& loss, Site site) { return LossKernel(loss, site.node.shape); }

Kernel kernel_for(const prim::Tally& tally, Site site) {
  return [tally, count = site.input(0).count()](const Call& call) {
    Host& host = *call.host;
    double& result = host.slots[tally.slot];
    const auto [begin, end] = call.part.of(call.samples);
    for (Index run = begin; run < end; ++run) {
      const Index used = count * host.batch->samples_in(host.first_run + run) / host.batch->samples_per_run();
      const float* x = call.in(0, run);
      result = tally.takes_maximum ? std::max<double>(result, kernels::extremes_of(used, x).high)
                                   : std::accumulate(x, x + used, result);
      if (!tally.weight_slot) continue;
      std::fill_n(call.out(run), used, host.argument<float>(*tally.weight_slot));
      std::fill(call.out(run) + used, call.out(run) + count, 0.0F);
    }
  };
}

}  // namespace circlet::cpu
