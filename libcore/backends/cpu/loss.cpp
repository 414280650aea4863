// Kernels of the fused losses, and of the tallies behind any other loss or metric.
#include <algorithm>
#include <numeric>

#include "backends/cpu/kernels.h"
#include "kernels/label_loss.h"

namespace circlet::cpu {
namespace {

// Of a row of targets. One that is alone counts as class 1 above a half.
Index class_in(const float* row, Index width) {
  return width == 1 ? static_cast<Index>(*row > 0.5F) : std::max_element(row, row + width) - row;
}

// A sample's mean is over all its labels. This makes the mean of those the mean over the labels that count.
double scale_for_ignored(double share) { return share < 1 ? 1 / (1 - share) : 0; }

class LossKernel {
 public:
  LossKernel(const prim::Loss& term, const Shape& shape)
      : term_(term), count_(element_count(shape)), last_axis_(shape.empty() ? 1 : shape.back()) {}

  void operator()(const Call& call) const {
    Host& host = *call.host;
    const Index per_run = host.batch->samples_per_run(), size = count_ / per_run;
    const auto ignored = host.argument<double>(term_.ignored_slot);
    const double scale = scale_for_ignored(ignored);
    const auto weight = static_cast<float>(host.argument<float>(term_.weight_slot) * scale * term_.weight);
    const auto [begin, end] = call.part.of(call.samples);
    for (Index run = begin; run < end; ++run) {
      const Index samples = host.batch->samples_in(host.first_run + run);
      for (Index i = 0; i < samples; ++i) {
        const Rows sample{size / std::min(last_axis_, size), std::min(last_axis_, size), call.in(0, run) + i * size,
                          call.in(1, run) + i * size,        call.out(run) + i * size,   ignored > 0};
        if (term_.is_reported && host.sink != nullptr) {
          host.sink->compare(term_.output, (host.first_run + run) * per_run + i, std::span(sample.prediction, size),
                             std::span(sample.target, size));
        }
        if (term_.counts_accuracy) host.slots[term_.correct_slot] += scale * accuracy(sample);
        host.slots[term_.loss_slot] += scale * term_.weight * score(sample, weight);
      }
      std::fill(call.out(run) + samples * size, call.out(run) + count_, 0.0F);
    }
  }

 private:
  struct Rows {
    Index count, width;
    const float *prediction, *target;
    float* gradient;  // may be the target, and holds any changed copy of it
    bool skips_ignored;

    Index size() const { return count * width; }
    Rows row(Index index) const {
      const Index at = index * width;
      return {1, width, prediction + at, target + at, gradient + at, skips_ignored};
    }
  };

  double accuracy(const Rows& rows) const {
    return term_.has_one_class ? kernels::categorical_accuracy(rows.count, rows.width, rows.prediction, rows.target)
                               : kernels::binary_accuracy(rows.size(), term_.threshold(), rows.prediction, rows.target);
  }

  // With class weights, each row has its own.
  double score(Rows rows, float weight) const {
    if (term_.class_weights.empty()) return rows_loss(smoothed(rows), weight);
    const bool is_linear_in_target = term_.kind == kernels::Loss::CrossEntropy;
    double loss = 0;
    for (Index index = 0; index < rows.count; ++index) {
      const float of_class = term_.class_weights[class_in(rows.row(index).target, rows.width)];
      const Rows row = smoothed(rows.row(index));
      if (is_linear_in_target) {
        std::transform(row.target, row.target + row.width, row.gradient,
                       [&](float t) { return t == kernels::ignored_target ? t : t * of_class; });
      } else {
        const float share = of_class / static_cast<float>(rows.count);
        loss += share * rows_loss(row, weight * share);
      }
    }
    rows.target = rows.gradient;
    return is_linear_in_target ? rows_loss(rows, weight) : loss;
  }

  Rows smoothed(Rows rows) const {
    const float smoothing = term_.label_smoothing;
    if (smoothing == 0) return rows;
    const float spread = smoothing / static_cast<float>(kernels::is_binary(term_.kind) ? 2 : rows.width);
    std::transform(rows.target, rows.target + rows.size(), rows.gradient,
                   [&](float t) { return t == kernels::ignored_target ? t : t * (1 - smoothing) + spread; });
    rows.target = rows.gradient;
    return rows;
  }

  // Dice has a term for each class only where the classes exclude each other.
  double rows_loss(const Rows& rows, float weight) const {
    const bool has_classes = term_.kind == kernels::Loss::CrossEntropy || term_.has_one_class;
    return kernels::loss(term_.kind, has_classes ? rows.count : rows.size(), has_classes ? rows.width : 1,
                         rows.prediction, rows.target, weight, rows.gradient, rows.skips_ignored);
  }

  const prim::Loss& term_;
  Index count_;
  Index last_axis_;
};

}  // namespace

Kernel kernel_for(const prim::Loss& loss, Site site) { return LossKernel(loss, site.node.shape); }

Kernel kernel_for(const prim::LabelLoss& term, Site site) {
  return [&term, rows = site.node.shape[0], classes = site.node.shape[1]](const Call& call) {
    Host& host = *call.host;
    const double scale =
        scale_for_ignored(host.argument<double>(term.ignored_slot)) / static_cast<double>(term.sample_rows);
    const auto weight = static_cast<float>(host.argument<float>(term.weight_slot) * scale);
    // Threads take rows in turn, since those that count lie together.
    for (Index row = call.part.index; row < call.samples * rows; row += call.part.count) {
      const float label = call.in(1)[row];
      float* const gradient = call.out() + row * classes;
      if (label < 0) {
        std::fill_n(gradient, classes, 0.0F);
      } else if (label < static_cast<float>(classes)) {
        const auto [loss, is_hit] = kernels::label_loss(classes, call.in(0) + row * classes, static_cast<Index>(label),
                                                        term.label_smoothing, weight, gradient);
        host.slots[term.loss_slot] += scale * loss;
        if (is_hit) host.slots[term.correct_slot] += scale;
      } else {
        throw SampleFault{row / rows, fmt::format("the label {} is not one of {} classes", label, classes)};
      }
    }
  };
}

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
