#include "jobs/probe/head_start.h"

#include <array>
#include <cmath>

#include "edit/tail.h"
#include "fit/linear_fit.h"
#include "jobs/probe/watch.h"

namespace circlet {
namespace {

constexpr Index most_fit_bytes = Index{16} << 20;
// The fit is only a start, so it sees this many samples, or this many a class.
constexpr Index fitted_samples = 2048, fitted_samples_a_unit = 32;
constexpr Index most_range_rows = 512;
constexpr float range_headroom = 1.25F;  // for samples that the fit has not seen
constexpr int folds = 4;

// A fit takes whole rows, so where only some of a row's labels are ignored, their means so far stand in for them.
class KnownLabels {
 public:
  explicit KnownLabels(Index units) : sums_(units, 0.5), counts_(units, 1) {}

  // False if all of them are ignored.
  bool complete(std::span<float> row) {
    if (std::ranges::count(row, kernels::ignored_target) == std::ssize(row)) return false;
    for (std::size_t unit = 0; unit < row.size(); ++unit) {
      if (row[unit] == kernels::ignored_target) {
        row[unit] = static_cast<float>(sums_[unit] / counts_[unit]);
      } else {
        sums_[unit] += row[unit];
        ++counts_[unit];
      }
    }
    return true;
  }

 private:
  std::vector<double> sums_, counts_;
};

// The rows that a plain head maps, with their targets.
class HeadRows {
 public:
  HeadRows(const Model& model, const Entry& entry, std::shared_ptr<const Dataset> data)
      : model_(model), entry_(entry), data_(std::move(data)) {
    const Subgraph& subgraph = model.subgraphs[entry.subgraph];
    const Tail tail = read_tail(model, entry);
    const Operator& head = subgraph.operators[tail.source];
    const Tensor& weights = subgraph.tensors[head.inputs[1]];
    embedding_ = head.inputs[0];
    problem_.units = weights.shape[*head_units_axis(model, subgraph, head)];
    problem_.features = element_count(weights.shape) / problem_.units;
    problem_.ending = ending_of(model, entry);
    problem_.has_bias = has_bias(head);
    problem_.is_quantized = subgraph.tensors[stored_sources(model, subgraph)[head.inputs[1]]].has_scales();
    target_rows_ = element_count(entry.outputs[0].shape) / data_->samples_per_run() / problem_.units;
  }

  const LinearProblem& problem() const { return problem_; }

  // A sample is one row, the mean of its positions, unless its targets have positions too. `raw` gets every position.
  void visit(Index samples, const RunSettings& settings, const HeadRowVisitor& fitted,
             const std::function<void(std::span<const float>)>& raw = {}) const {
    const Index features = problem_.features, units = problem_.units;
    std::vector<float> targets(target_rows_ * units), mean(features);
    KnownLabels known(units);
    const auto on_sample = [&](Index sample, std::span<const float> values) {
      if (raw) raw(values);
      data_->read_target(0, sample, targets);
      const Index pooled = std::ssize(values) / features / target_rows_;
      for (Index row = 0; row < target_rows_; ++row) {
        const auto wanted = std::span(targets).subspan(row * units, units);
        if (data_->ignores_labels(0) && !known.complete(wanted)) continue;
        std::ranges::fill(mean, 0.0F);
        const std::span<const float> positions = values.subspan(row * pooled * features);
        for (Index i = 0; i < pooled * features; ++i) mean[i % features] += positions[i] / static_cast<float>(pooled);
        fitted(mean, wanted);
      }
    };
    watch_tensor(model_, entry_, embedding_, data_, samples, settings, on_sample);
  }

 private:
  const Model& model_;
  const Entry& entry_;
  std::shared_ptr<const Dataset> data_;
  LinearProblem problem_;
  int embedding_ = -1;
  Index target_rows_ = 1;
};

}  // namespace

bool can_fit_head(const Model& model, const Entry& entry, const Dataset& data) {
  const Tail tail = read_tail(model, entry);
  if (!tail.is_plain_head || (tail.ending >= 0 && ending_of(model, entry) == Ending::Nothing)) return false;
  if (data.target_kind(0) == TargetKind::None || data.holds_calls()) return false;
  const Subgraph& subgraph = model.subgraphs[entry.subgraph];
  const Shape& results = subgraph.tensors[subgraph.operators[tail.source].outputs[0]].shape;
  const Shape& output = subgraph.tensors[entry.outputs[0].tensor].shape;
  // A mean over all positions, or none. One over some would mix rows that do not lie together.
  return element_count(results) == element_count(output) ||
         element_count(output) == results.back() * data.samples_per_run();
}

void visit_head_rows(const Model& model, const Entry& entry, const std::shared_ptr<const Dataset>& data, Index samples,
                     const RunSettings& settings, const HeadRowVisitor& visit) {
  HeadRows(model, entry, data).visit(samples, settings, visit);
}

Index bytes_for_fit(const RunSettings& settings) {
  return std::min(most_fit_bytes, settings.memory_budget.value_or(most_fit_bytes));
}

Index samples_for_fit(Index units) { return std::max(fitted_samples, fitted_samples_a_unit * units); }

kernels::Extremes with_headroom(kernels::Extremes seen) {
  return {seen.low * range_headroom, seen.high * range_headroom};
}

HeadWeights fit_head(const Model& model, const Entry& entry, const std::shared_ptr<const Dataset>& data, Index samples,
                     const RunSettings& settings, std::vector<double> class_weights, const std::function<void()>& poll,
                     const HeadRowVisitor& also_visit) {
  const HeadRows rows(model, entry, data);
  LinearProblem problem = rows.problem();
  // The loss refuses any other number of weights.
  if (std::ssize(class_weights) == std::max<Index>(problem.units, 2)) problem.class_weights = std::move(class_weights);
  const Index features = problem.features, units = problem.units;
  LinearFit fit(std::move(problem), bytes_for_fit(settings));

  std::vector<float> range_rows;
  const auto keep_for_range = [&](std::span<const float> positions) {
    poll();
    if (!rows.problem().is_quantized || std::ssize(range_rows) >= most_range_rows * features) return;
    // A few from each sample, from all over it.
    const Index count = std::ssize(positions) / features, stride = count / 16 + 1;
    for (Index position = 0; position < count; position += stride) {
      std::ranges::copy(positions.subspan(position * features, features), std::back_inserter(range_rows));
    }
  };
  const auto add_row = [&](std::span<const float> embedding, std::span<const float> targets) {
    fit.add(embedding, targets);
    also_visit(embedding, targets);
  };
  rows.visit(std::min(samples, samples_for_fit(units)), settings, add_row, keep_for_range);
  LinearMap map = std::move(fit).solve();
  if (!std::ranges::all_of(map.weights, [](float weight) { return std::isfinite(weight); })) {
    fail(Code::Diverged, "the embeddings that the new head reads are not finite on this data");
  }

  kernels::Extremes seen{0, 0};
  std::vector<float> results(units);
  for (Index first = 0; first < std::ssize(range_rows); first += features) {
    map.apply(std::span(range_rows).subspan(first, features), results);
    seen.include(kernels::extremes_of(units, results.data()));
  }
  return {std::move(map.weights), std::move(map.bias), with_headroom(seen)};
}

SampleErrors held_out_errors(const Model& model, const Entry& entry, const std::shared_ptr<const Dataset>& data,
                             Index samples, const RunSettings& settings) {
  const HeadRows rows(model, entry, data);
  const LinearProblem& problem = rows.problem();
  std::vector<std::array<std::vector<float>, 2>> kept;  // features, and targets
  rows.visit(samples, settings, [&](std::span<const float> features, std::span<const float> targets) {
    if (std::ssize(kept) < samples)
      kept.push_back({{{features.begin(), features.end()}, {targets.begin(), targets.end()}}});
  });
  if (kept.size() < folds) return {};

  std::vector<LinearMap> maps;
  for (std::size_t fold = 0; fold < folds; ++fold) {
    LinearFit fit(problem, most_fit_bytes);
    for (std::size_t row = 0; row < kept.size(); ++row) {
      if (row % folds != fold) fit.add(kept[row][0], kept[row][1]);
    }
    maps.push_back(std::move(fit).solve());
  }
  SampleErrors errors;
  std::vector<float> results(problem.units);
  for (std::size_t row = 0; row < kept.size(); ++row) {
    maps[row % folds].apply(kept[row][0], results);
    for (float& result : results) {
      if (problem.ending == Ending::Logistic) result = 1 / (1 + std::exp(-result));
    }
    errors.add(results, kept[row][1], problem.units, problem.ending);
  }
  return errors;
}

}  // namespace circlet
