#include "jobs/inspect/weight_statistics.h"

#include <algorithm>
#include <cmath>

#include "quantize/scheme/real_values.h"
#include "quantize/simulate/normalize.h"

namespace circlet {
namespace {

// Sums are taken about the first value, so that a small spread survives a large mean.
class Moments {
 public:
  void add(double value, Index times) {
    if (count_ == 0) origin_ = min_ = max_ = value;
    min_ = std::min(min_, value);
    max_ = std::max(max_, value);
    const double offset = value - origin_;
    count_ += times;
    sum_ += offset * times;
    squares_ += offset * offset * times;
  }

  std::optional<WeightStatistics::Spread> spread() const {
    if (count_ == 0) return std::nullopt;
    const double mean = sum_ / count_;
    return {{min_, max_, origin_ + mean, std::sqrt(std::max(squares_ / count_ - mean * mean, 0.0))}};
  }

 private:
  Index count_ = 0;
  double origin_ = 0, min_ = 0, max_ = 0, sum_ = 0, squares_ = 0;
};

WeightStatistics measure(const Model& model, TensorRef ref) {
  const Subgraph& graph = model.subgraphs[ref.subgraph];
  const Tensor& tensor = graph.tensors[ref.tensor];
  WeightStatistics result{ref, element_count(tensor.shape), RealValues::can_read(tensor)};
  if (!result.readable) return result;

  RealValues values(model, graph, tensor);
  Moments moments;
  Index left_out = result.elements;
  for (; !values.done(); values.advance(), --left_out) {
    const double value = values.value();
    result.zeros += value == 0 ? 1 : 0;
    if (std::isfinite(value)) {
      moments.add(value, 1);
    } else {
      ++result.non_finite;
    }
  }
  if (left_out > 0) moments.add(0, left_out);
  result.zeros += left_out;
  result.in_real_units = values.in_real_units();
  result.spread = moments.spread();
  return result;
}

}  // namespace

std::vector<WeightStatistics> measure_weights(const Model& declared) {
  const Model model = with_signed_weights(declared);
  std::vector<WeightStatistics> all;
  for (int s = 0; s < std::ssize(model.subgraphs); ++s) {
    const std::vector<Tensor>& tensors = model.subgraphs[s].tensors;
    for (int t = 0; t < std::ssize(tensors); ++t) {
      if (tensors[t].sparsity || !model.data_of(tensors[t]).empty()) all.push_back(measure(model, {s, t}));
    }
  }
  return all;
}

}  // namespace circlet
