#include "jobs/probe/sample_errors.h"

#include <cmath>
#include <numeric>

#include "data/sample_order.h"
#include "jobs/probe/watch.h"

namespace circlet {
namespace {

Index output_width(const Entry& entry) { return entry.outputs[0].shape.empty() ? 1 : entry.outputs[0].shape.back(); }

// Logits are judged as their softmax is.
Ending judged_ending(const Model& model, const Entry& entry, const Dataset& data) {
  return data.target_kind(0) == TargetKind::Labels && output_width(entry) > 1 ? Ending::Softmax
                                                                              : ending_of(model, entry);
}

}  // namespace

void SampleErrors::add(std::span<const float> results, std::span<const float> targets, Index width, Ending ending) {
  double& error = each.emplace_back();
  for (Index first = 0; first + width <= std::ssize(results); first += width) {
    const std::span<const float> got = results.subspan(first, width), wanted = targets.subspan(first, width);
    if (ending == Ending::Softmax) {
      if (wanted[0] == kernels::ignored_target) continue;
      error += std::ranges::max_element(got) - got.begin() != std::ranges::max_element(wanted) - wanted.begin() ? 1 : 0;
    } else {
      for (Index i = 0; i < width; ++i) {
        if (ending != Ending::Logistic || wanted[i] != kernels::ignored_target)
          error += std::pow(got[i] - wanted[i], 2);
      }
    }
  }
}

double SampleErrors::mean() const { return std::reduce(each.begin(), each.end()) / static_cast<double>(each.size()); }

bool SampleErrors::are_clearly_fewer_than(const SampleErrors& others) const {
  if (each.size() < 2 || each.size() != others.each.size()) return false;
  const double gain = others.mean() - mean();
  double squares = 0;
  for (std::size_t i = 0; i < each.size(); ++i) squares += std::pow(others.each[i] - each[i] - gain, 2);
  const auto count = static_cast<double>(each.size());
  return gain > others.mean() / 4 && gain > 2 * std::sqrt(squares / (count - 1) / count);
}

SampleErrors output_errors(const Model& model, const Entry& entry, const std::shared_ptr<const Dataset>& data,
                           Index samples, const RunSettings& settings) {
  const Ending ending = judged_ending(model, entry, *data);
  SampleErrors errors;
  std::vector<float> targets;
  watch_tensor(model, entry, entry.outputs[0].tensor, data, samples, settings,
               [&](Index sample, std::span<const float> results) {
                 targets.resize(results.size());
                 data->read_target(0, sample, targets);
                 errors.add(results, targets, output_width(entry), ending);
               });
  return errors;
}

SampleErrors constant_errors(const Model& model, const Entry& entry, const Dataset& data, Index samples) {
  samples = std::min(samples, data.size());
  const SampleOrder order = watching_order(data);
  std::vector<float> targets(element_count(entry.outputs[0].shape) / data.samples_per_run()), mean(targets.size());
  for (Index sample = 0; sample < samples; ++sample) {
    data.read_target(0, order[sample], targets);
    if (data.ignores_labels(0)) std::ranges::replace(targets, kernels::ignored_target, 0.0F);
    for (std::size_t i = 0; i < mean.size(); ++i) mean[i] += targets[i] / static_cast<float>(samples);
  }
  const Ending ending = judged_ending(model, entry, data);
  SampleErrors errors;
  for (Index sample = 0; sample < samples; ++sample) {
    data.read_target(0, order[sample], targets);
    errors.add(mean, targets, output_width(entry), ending);
  }
  return errors;
}

}  // namespace circlet
