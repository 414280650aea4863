#include "jobs/export/output_changes.h"

#include <cmath>

#include "compile/check_operators.h"
#include "jobs/export/drawn_calls.h"
#include "jobs/session/kept_outputs.h"

namespace circlet {
namespace {

class DifferenceTally {
 public:
  DifferenceTally(const Prepared& prepared, const Port& port)
      : change_{port.signature_name.empty() ? port.name : port.signature_name},
        classes_(port.takes_reals() && !port.shape.empty() ? port.shape.back() : 1),
        parts_(prepared.model, prepared.entry.subgraph, port, prepared.samples_per_run()) {}

  void add(std::span<const float> before, std::span<const float> after) {
    for (std::size_t i = 0; i < before.size(); ++i) {
      const bool is_same = before[i] == after[i] || (std::isnan(before[i]) && std::isnan(after[i]));
      const double gap = is_same ? 0 : std::abs(static_cast<double>(before[i]) - after[i]);
      change_.largest_value = std::max<double>(change_.largest_value, std::abs(before[i]));
      change_.largest_difference = std::max<double>(change_.largest_difference, std::isnan(gap) ? INFINITY : gap);
      sum_ += gap;
    }
    count_ += std::ssize(before);
    parts_.add(before, after);
    for (Index first = 0; classes_ > 1 && first + classes_ <= std::ssize(before); first += classes_) {
      const auto top = [&](std::span<const float> values) {
        return std::ranges::max_element(values.subspan(first, classes_)) - values.begin();
      };
      ++rows_;
      agreeing_ += top(before) == top(after) ? 1 : 0;
    }
  }

  OutputChange result() const {
    OutputChange change = change_;
    change.mean_difference = sum_ / static_cast<double>(std::max<Index>(count_, 1));
    if (rows_ > 0) change.top_class_agreement = static_cast<double>(agreeing_) / static_cast<double>(rows_);
    change.relative_error = parts_.relative_error();
    change.worst_part = parts_.worst_part();
    return change;
  }

 private:
  OutputChange change_;
  Index classes_;
  PartErrors parts_;
  double sum_ = 0;
  Index count_ = 0, rows_ = 0, agreeing_ = 0;
};

// A small model, whose table may have a column that is rarely set, is tried on more.
Index samples_for_trials(const Prepared& prepared) {
  constexpr double multiply_adds = 1e9;
  const double affordable = multiply_adds / multiply_adds_of_run(prepared.model, prepared.entry.subgraph);
  const auto samples = static_cast<Index>(std::clamp(affordable, 16.0, 2048.0));
  return prepared.data->holds_calls() ? samples : std::min(samples, prepared.data->size());
}

}  // namespace

Index runs_to_keep(const Prepared& prepared, Index samples) {
  constexpr Index most_kept_values = Index{1} << 22;
  Index values_per_run = 1;
  for (const Port& port : prepared.entry.outputs) values_per_run += element_count(port.shape);
  return std::clamp<Index>(most_kept_values / values_per_run, 1, (samples - 1) / prepared.samples_per_run() + 1);
}

std::vector<std::vector<float>> outputs_on_draw(Prepared prepared, const RunSettings& settings, Index runs) {
  const Dataset& data = *prepared.data;
  if (data.holds_calls()) return outputs_on_drawn_calls(std::move(prepared), settings, runs);
  const Index samples = std::min(runs * data.samples_per_run(), data.size());
  const SampleOrder order = SampleOrder::shuffled(data.size(), 0, 0);
  std::vector<std::vector<float>> outputs(prepared.entry.outputs.size());
  KeptOutputs kept(std::move(prepared), settings, runs);
  kept.infer(DataBatch(data, order, 0, samples));
  for (std::size_t output = 0; output < outputs.size(); ++output) {
    const std::span<const float> values = kept.values(output, 0, samples);
    outputs[output].assign(values.begin(), values.end());
  }
  return outputs;
}

std::function<TrialError(const Model&)> comparison_with(Prepared reference, const RunSettings& settings) {
  const Index runs = runs_to_keep(reference, samples_for_trials(reference));
  const Entry entry = reference.entry;
  const std::shared_ptr<const Dataset> data = reference.data;
  std::vector<PartErrors> blank;
  blank.reserve(entry.outputs.size());
  for (const Port& port : entry.outputs)
    blank.emplace_back(reference.model, entry.subgraph, port, data->samples_per_run());
  return [=, &settings, expected = outputs_on_draw(std::move(reference), settings, runs)](const Model& model) {
    const auto found = outputs_on_draw(prepare({model, entry, data}), settings, runs);
    TrialError worst;
    for (std::size_t output = 0; output < found.size(); ++output) {
      PartErrors errors = blank[output];
      errors.add(expected[output], found[output]);
      worst.include(errors.as_trial());
    }
    return worst;
  };
}

std::vector<OutputChange> measure_output_changes(Prepared before, Prepared after, const RunSettings& settings,
                                                 const StageProgress& progress) {
  const Dataset& data = *before.data;
  const Index runs = runs_to_keep(before, data.holds_calls() ? data.size() * data.most_calls() : inference_batch(data));
  std::vector<DifferenceTally> tallies;
  tallies.reserve(before.entry.outputs.size());
  for (const Port& port : before.entry.outputs) tallies.emplace_back(before, port);

  if (data.holds_calls()) {
    const auto first = outputs_on_draw(before, settings, runs),
               second = outputs_on_draw(std::move(after), settings, runs);
    for (std::size_t output = 0; output < tallies.size(); ++output) tallies[output].add(first[output], second[output]);
  } else {
    KeptOutputs first(std::move(before), settings, runs), second(std::move(after), settings, runs);
    Index done = 0;
    first.infer({data}, [&](const DataBatch& batch) {
      second.infer(batch);
      progress("Comparing the outputs", done += batch.count(), data.size());
      for (std::size_t output = 0; output < tallies.size(); ++output) {
        tallies[output].add(first.values(output, 0, batch.count()), second.values(output, 0, batch.count()));
      }
    });
  }
  std::vector<OutputChange> changes(tallies.size());
  std::ranges::transform(tallies, changes.begin(), &DifferenceTally::result);
  return changes;
}

}  // namespace circlet
