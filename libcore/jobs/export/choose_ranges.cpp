#include "jobs/export/choose_ranges.h"

#include <algorithm>
#include <cmath>

#include "compile/check_operators.h"
#include "compile/streaming.h"
#include "jobs/export/output_changes.h"
#include "jobs/session/kept_outputs.h"
#include "quantize/convert/range_search.h"

namespace circlet {
namespace {

constexpr std::string_view range_stage = "Trials of narrower ranges";

// The extremes of fewer samples are too narrow already.
constexpr Index least_range_samples = 32;

struct RangeBudget {
  Index runs = 0;  // of the model, in a trial
  int trials = 0;
};

// It follows from the model and not from a clock, so that the result is the same under any load.
RangeBudget budget_for_ranges(const Prepared& reference) {
  constexpr double multiply_adds = 1.5e11, most_trials = 24, most_samples = 512;
  constexpr double cost_of_a_byte = 500;  // of weights, which each trial encodes again
  const double per_run = multiply_adds_of_run(reference.model, reference.entry.subgraph);
  const double affordable = multiply_adds / most_trials / per_run * static_cast<double>(reference.samples_per_run());
  const auto samples = static_cast<Index>(std::clamp<double>(affordable, least_range_samples, most_samples));
  const Index runs = runs_to_keep(reference, std::min(samples, reference.data->size()));
  double per_trial = per_run * static_cast<double>(runs);
  for (const Buffer& buffer : reference.model.buffers) {
    per_trial += cost_of_a_byte * static_cast<double>(buffer.data.size());
  }
  return {runs, static_cast<int>(std::min(most_trials, multiply_adds / per_trial))};
}

// How far one output of a quantized model lies from the float one's.
class OutputGap {
 public:
  OutputGap(const Prepared& reference, const Port& port, std::span<const float> typical)
      : parts_(reference.model, reference.entry.subgraph, port, reference.samples_per_run()),
        holds_probabilities_(std::ranges::all_of(typical, [](float value) { return value >= 0 && value <= 1; })) {}

  // Returns the sample's squared error.
  double add_sample(std::span<const float> expected, std::span<const float> found) {
    double squares = 0;
    for (std::size_t i = 0; i < expected.size(); ++i) {
      const double gap = expected[i] == found[i] ? 0 : std::abs(measured(expected[i]) - measured(found[i]));
      squares += gap * gap;
      largest_ = std::max(largest_, gap);
    }
    parts_.add(expected, found);
    squares_ += squares;
    return squares;
  }

  double squares() const { return squares_; }

  // A gain on the whole must not come from giving up a rare sample, or a small part such as a detector's scores.
  bool spares_all_of(const OutputGap& other) const {
    const auto worst_part = [](const OutputGap& gap) { return gap.parts_.worst_part().value_or(PartError{}).error; };
    return squares_ <= other.squares_ && largest_ <= 1.25 * other.largest_ &&
           worst_part(*this) <= 1.25 * worst_part(other);
  }

 private:
  // Between the roots of probabilities, the squared distance is about half their divergence. An 8-bit result rounds
  // what is under half its step to 0.
  double measured(double value) const { return holds_probabilities_ ? std::sqrt(std::max(value, 1.0 / 512)) : value; }

  PartErrors parts_;
  bool holds_probabilities_;
  double squares_ = 0, largest_ = 0;
};

bool spares_all_of(const std::vector<OutputGap>& tried, const std::vector<OutputGap>& extremes) {
  return std::ranges::equal(tried, extremes, &OutputGap::spares_all_of);
}

class RangeTrials {
 public:
  RangeTrials(const Prepared& reference, const RunSettings& settings, Index runs, const Model& with_extremes)
      : reference_(reference),
        settings_(settings),
        runs_(runs),
        samples_(std::min(runs * reference.samples_per_run(), reference.data->size())),
        with_extremes_(with_extremes),
        expected_(outputs_on_draw(reference, settings, runs)) {
    for (std::size_t output = 0; output < expected_.size(); ++output) {
      blank_.emplace_back(reference, reference.entry.outputs[output], expected_[output]);
    }
    best_ = extremes_ = measure(with_extremes);
  }

  // Any change makes all later layers round otherwise, so a gain counts only if it exceeds its standard error.
  bool improves(const Model& model) {
    Measurement tried = measure(model);
    if (!spares_all_of(tried.gaps, extremes_.gaps)) return false;
    double gains = 0, squared_gains = 0;
    for (Index sample = 0; sample < samples_; ++sample) {
      double gain = 0;
      for (std::size_t output = 0; output < expected_.size(); ++output) {
        const double unit = extremes_.gaps[output].squares();
        if (unit > 0) gain += (best_.squares[output][sample] - tried.squares[output][sample]) / unit;
      }
      gains += gain;
      squared_gains += gain * gain;
    }
    const bool is_clear = gains > std::sqrt(squared_gains);
    if (is_clear) best_ = std::move(tried);
    return is_clear;
  }

  // The samples that set the extremes may all lie outside the draw.
  bool holds_on_all_data(const Model& model, const StageProgress& progress) const {
    const Dataset& data = *reference_.data;
    if (samples_ == data.size()) return true;
    KeptOutputs exact(reference_, settings_, runs_), wide(prepared(with_extremes_), settings_, runs_),
        narrow(prepared(model), settings_, runs_);
    std::vector<OutputGap> wide_gaps = blank_, narrow_gaps = blank_;
    Index done = 0;
    exact.infer({data}, [&](const DataBatch& batch) {
      wide.infer(batch);
      narrow.infer(batch);
      for (std::size_t output = 0; output < blank_.size(); ++output) {
        for (Index sample = 0; sample < batch.count(); ++sample) {
          wide_gaps[output].add_sample(exact.values(output, sample, 1), wide.values(output, sample, 1));
          narrow_gaps[output].add_sample(exact.values(output, sample, 1), narrow.values(output, sample, 1));
        }
      }
      progress("Checking the ranges", done += batch.count(), data.size());
    });
    return spares_all_of(narrow_gaps, wide_gaps);
  }

 private:
  // By output.
  struct Measurement {
    std::vector<OutputGap> gaps;
    std::vector<std::vector<double>> squares;  // and then by sample
  };

  Prepared prepared(const Model& model) const { return prepare(reference_.with_model(model)); }

  Measurement measure(const Model& model) const {
    const std::vector<std::vector<float>> found = outputs_on_draw(prepared(model), settings_, runs_);
    Measurement result{blank_, std::vector<std::vector<double>>(found.size())};
    for (std::size_t output = 0; output < found.size(); ++output) {
      const Index count = std::ssize(found[output]) / samples_;
      for (Index sample = 0; sample < samples_; ++sample) {
        const auto of_sample = [&](std::span<const float> values) { return values.subspan(sample * count, count); };
        result.squares[output].push_back(
            result.gaps[output].add_sample(of_sample(expected_[output]), of_sample(found[output])));
      }
    }
    return result;
  }

  const Prepared& reference_;
  const RunSettings& settings_;
  Index runs_, samples_;  // of the draw
  const Model& with_extremes_;
  std::vector<std::vector<float>> expected_;
  std::vector<OutputGap> blank_;
  Measurement extremes_, best_;
};

}  // namespace

std::vector<kernels::Extremes> choose_ranges(const Prepared& reference, const std::vector<SeenValues>& seen,
                                             const ModelForRanges& model_for, const RunSettings& settings,
                                             const StageProgress& progress) {
  const Dataset& data = *reference.data;
  // State lets an error grow over more calls than a trial has.
  const bool has_state = data.holds_calls() || find_streaming_operator(reference.model, reference.entry);
  if (has_state || data.size() < least_range_samples) return ranges_of(seen);
  const RangeBudget budget = budget_for_ranges(reference);
  const std::optional<Model> with_extremes = budget.trials > 0 ? model_for(ranges_of(seen)) : std::nullopt;
  if (!with_extremes) return ranges_of(seen);

  progress(range_stage, 0, budget.trials);
  RangeTrials trials(reference, settings, budget.runs, *with_extremes);
  std::optional<Model> best;
  Index done = 0;
  const auto improves = [&](const std::vector<kernels::Extremes>& ranges) {
    std::optional<Model> tried = model_for(ranges);
    const bool is_better = tried && trials.improves(*tried);
    if (is_better) best = std::move(tried);
    progress(range_stage, ++done, budget.trials);
    return is_better;
  };
  std::vector<kernels::Extremes> ranges = search_ranges(
      reference.model, reference.entry.subgraph, tensors_of(reference.entry.outputs), seen, budget.trials, improves);
  if (done < budget.trials) progress(range_stage, budget.trials, budget.trials);
  if (!best || !trials.holds_on_all_data(*best, progress)) return ranges_of(seen);
  return ranges;
}

}  // namespace circlet
