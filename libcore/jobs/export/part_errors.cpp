#include "jobs/export/part_errors.h"

#include <algorithm>
#include <cmath>

#include "ops/operator.h"

namespace circlet {
namespace {

// With fewer, a part may be small or steady by chance.
constexpr double least_values = 8;

// Looks through the operators that only move values, for those whose results have one unit in every channel.
kernels::Extremes range_of_common_unit(const Model& model, const Subgraph& subgraph, int output) {
  bool has_bounded = false, has_pooled = false, has_others = false;
  std::vector<bool> leads_there(subgraph.tensors.size());
  leads_there[output] = true;
  for (auto op = subgraph.operators.rbegin(); op != subgraph.operators.rend(); ++op) {
    if (std::ranges::none_of(op->outputs, [&](int tensor) { return leads_there[tensor]; })) continue;
    const QuantizationFacts& facts = quantization_facts(model, *op);
    if (const std::optional<QuantParams> fixed = facts.fixed_qparams(TensorType::Int8);
        fixed && fixed->span().low >= -1) {
      has_bounded = true;
    } else if (facts.pools) {
      has_pooled = true;
    } else if (facts.tie || facts.changes_precision()) {
      for (const int input : op->inputs) {
        if (input >= 0) leads_there[input] = true;
      }
    } else {
      const Tensor& result = subgraph.tensors[op->outputs[0]];
      has_others = has_others || is_float(result.type) || result.quantized();
    }
  }
  if (has_bounded) return {-1.001F, 1.001F};
  return has_pooled && !has_others ? kernels::Extremes{0, INFINITY} : kernels::Extremes{};
}

}  // namespace

void PartErrors::Sums::add(float before, float after) {
  if (!std::isfinite(before)) {
    const bool is_same = before == after || (std::isnan(before) && std::isnan(after));
    if (!is_same) squared_errors = INFINITY;
    return;
  }
  const double value = before, gap = std::isnan(after) ? INFINITY : value - after;
  count += 1;
  zeros += before == 0 ? 1 : 0;
  sum += value;
  squares += value * value;
  squared_errors += gap * gap;
  range.include({before, before});
}

double PartErrors::Sums::root_mean_square() const { return std::sqrt(squares / std::max(count, 1.0)); }

// Values that vary little around a large mean, such as 293 K give or take 1, are worth only their variation.
double PartErrors::Sums::size() const {
  const double magnitude = root_mean_square();
  if (count < least_values) return magnitude;
  const double mean = sum / count, deviation = std::sqrt(std::max(0.0, squares / count - mean * mean));
  return deviation > 1e-5 * magnitude ? std::min(magnitude, 5 * deviation) : magnitude;
}

// Values that are all zero have no size, so their error counts as it is.
double PartErrors::Sums::error_for(double scale) const {
  return std::sqrt(squared_errors / std::max(count, 1.0)) / (scale > 0 ? scale : 1);
}

PartErrors::PartErrors(const Model& model, int subgraph, const Port& port, Index samples_per_run)
    : is_real_(port.takes_reals()), common_unit_(range_of_common_unit(model, model.subgraphs[subgraph], port.tensor)) {
  if (!is_real_ || element_count(port.shape) == 0) return;
  const Shape strides = dense_strides(port.shape);
  for (int axis = samples_per_run > 1 ? 1 : 0; axis < std::ssize(port.shape); ++axis) {
    if (port.shape[axis] > 1) axes_.push_back({axis, strides[axis], std::vector<Sums>(port.shape[axis])});
  }
}

void PartErrors::add(std::span<const float> before, std::span<const float> after) {
  const Index count = std::ssize(before);
  for (Index i = 0; i < count; ++i) {
    whole_.add(before[i], after[i]);
    differing_ += before[i] == after[i] ? 0 : 1;
  }
  for (Axis& axis : axes_) {
    for (Index i = 0; i < count;) {
      for (Sums& part : axis.parts) {
        for (const Index end = std::min(i + axis.stride, count); i < end; ++i) part.add(before[i], after[i]);
      }
    }
  }
}

bool PartErrors::is_of_common_unit(const Sums& part) const {
  return part.range.low >= common_unit_.low && part.range.high <= common_unit_.high;
}

double PartErrors::relative_error() const {
  return is_real_ ? whole_.error_for(whole_.root_mean_square()) : differing_ / std::max(whole_.count, 1.0);
}

std::optional<PartError> PartErrors::worst_part() const {
  std::optional<PartError> worst;
  for (const Axis& axis : axes_) {
    double common_size = 0;
    for (const Sums& part : axis.parts) {
      if (is_of_common_unit(part)) common_size = std::max(common_size, part.root_mean_square());
    }
    for (Index index = 0; index < std::ssize(axis.parts); ++index) {
      const Sums& part = axis.parts[index];
      // One that mostly rests at a RELU's zero is small because it is rare, and not by its unit.
      const bool is_common = is_of_common_unit(part);
      if (part.count < least_values || (!is_common && 2 * part.zeros > part.count)) continue;
      const double error = part.error_for(is_common ? common_size : part.size());
      if (!worst || error > worst->error) worst = {axis.number, index, error};
    }
  }
  return worst;
}

TrialError PartErrors::as_trial() const {
  const double relative = relative_error();
  // Probabilities magnify small errors of their logits, and features are read by a later layer that averages theirs.
  if (!is_real_ || is_of_common_unit(whole_)) return {0.4 * relative, 0.4 * relative, relative};
  const double whole = whole_.error_for(whole_.size()), part = worst_part().value_or(PartError{}).error;
  // Noise from earlier layers is several times larger in an output's smallest part than in the whole.
  const double beyond_noise = std::isfinite(relative) ? part - 10 * relative : 0;
  return {std::max(whole, part), std::max({whole, part / 5, beyond_noise}), relative};
}

}  // namespace circlet
