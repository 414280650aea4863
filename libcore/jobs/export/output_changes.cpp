#include "jobs/export/output_changes.h"

#include <cmath>
#include <numeric>

#include "compile/check_operators.h"
#include "primitives/exchange.h"
#include "runtime/data_batch.h"

namespace circlet {
namespace {

// A model that keeps the outputs of its last batch.
class KeptOutputs : public OutputSink {
 public:
  KeptOutputs(Prepared& prepared, const RunSettings& settings, Index runs)
      : compiled_(compile_with_outputs(prepared, settings, runs)),
        executor_(prepared.model, compiled_.program, compiled_.layout) {
    for (const Port& port : prepared.entry.outputs) values_.emplace_back(runs * element_count(port.shape));
  }

  void run(const Batch& batch) { executor_.infer(batch, this); }
  std::span<const float> values(std::size_t output, Index count) const {
    return {values_[output].data(), static_cast<std::size_t>(count)};
  }

  void write(int output, Index run, std::span<const float> values) const override { keep(output, run, values); }
  void write(int output, Index run, std::span<const std::int64_t> values) const override { keep(output, run, values); }

 private:
  static Compiled compile_with_outputs(Prepared& prepared, const RunSettings& settings, Index runs) {
    for (int output = 0; output < std::ssize(prepared.forward.outputs); ++output) {
      emit_output(prepared.forward.graph.value(prepared.forward.outputs[output]), output);
    }
    return compile(prepared, settings, runs * prepared.samples_per_run());
  }

  template <class T>
  void keep(int output, Index run, std::span<const T> values) const {
    std::ranges::transform(values, values_[output].begin() + run * std::ssize(values),
                           [](T value) { return static_cast<float>(value); });
  }

  Compiled compiled_;
  Executor executor_;
  mutable std::vector<std::vector<float>> values_;  // by output: [run, element]
};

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

// As many runs as these samples take, unless their outputs would be too many to keep.
Index runs_to_keep(const Prepared& prepared, Index samples) {
  constexpr Index most_kept_values = Index{1} << 22;
  Index values_per_run = 1;
  for (const Port& port : prepared.entry.outputs) values_per_run += element_count(port.shape);
  return std::clamp<Index>(most_kept_values / values_per_run, 1, (samples - 1) / prepared.samples_per_run() + 1);
}

// A small model, whose table may have a column that is rarely set, is tried on more.
Index samples_for_trials(const Prepared& prepared) {
  constexpr double multiply_adds = 1e9;
  const std::vector<Index> macs = check_operators(prepared.model).macs[prepared.entry.subgraph];
  const double affordable = multiply_adds / std::accumulate(macs.begin(), macs.end(), 1.0);
  return std::min(static_cast<Index>(std::clamp(affordable, 16.0, 2048.0)), prepared.data->size());
}

// By output, on a draw of the data that is the same each time.
std::vector<std::vector<float>> outputs_on_draw(Prepared prepared, const RunSettings& settings, Index runs) {
  const Dataset& data = *prepared.data;
  const Index per_run = data.samples_per_run(), samples = std::min(runs * per_run, data.size());
  const SampleOrder order = SampleOrder::shuffled(data.size(), 0, 0);
  KeptOutputs kept(prepared, settings, runs);
  kept.run(DataBatch(data, order, 0, samples));
  std::vector<std::vector<float>> outputs;
  for (const Port& port : prepared.entry.outputs) {
    const std::span<const float> values = kept.values(outputs.size(), element_count(port.shape) / per_run * samples);
    outputs.emplace_back(values.begin(), values.end());
  }
  return outputs;
}

}  // namespace

std::function<TrialError(const Model&)> comparison_with(Prepared reference, const RunSettings& settings) {
  const Index runs = runs_to_keep(reference, samples_for_trials(reference));
  const Entry entry = reference.entry;
  const std::shared_ptr<const Dataset> data = reference.data;
  std::vector<PartErrors> blank;
  blank.reserve(entry.outputs.size());
  for (const Port& port : entry.outputs)
    blank.emplace_back(reference.model, entry.subgraph, port, data->samples_per_run());
  return [=, &settings, expected = outputs_on_draw(std::move(reference), settings, runs)](const Model& model) {
    const auto found = outputs_on_draw(prepare_on(model, entry, data), settings, runs);
    TrialError worst;
    for (std::size_t output = 0; output < found.size(); ++output) {
      PartErrors errors = blank[output];
      errors.add(expected[output], found[output]);
      worst.include(errors.as_trial());
    }
    return worst;
  };
}

std::vector<OutputChange> measure_output_changes(Prepared before, Prepared after, const RunSettings& settings) {
  const Dataset& data = *before.data;
  const std::vector<Port>& ports = before.entry.outputs;
  const Index per_run = data.samples_per_run(), runs = runs_to_keep(before, inference_batch(data));

  std::vector<DifferenceTally> tallies;
  tallies.reserve(ports.size());
  for (const Port& port : ports) tallies.emplace_back(before, port);
  KeptOutputs first_model(before, settings, runs), second_model(after, settings, runs);
  const SampleOrder order = SampleOrder::in_file_order(data.size());
  for (Index first = 0; first < data.size(); first += runs * per_run) {
    const Index samples = std::min(runs * per_run, data.size() - first);
    const DataBatch batch(data, order, first, samples);
    first_model.run(batch);
    second_model.run(batch);
    for (std::size_t output = 0; output < ports.size(); ++output) {
      const Index count = element_count(ports[output].shape) / per_run * samples;  // without a last run's padding
      tallies[output].add(first_model.values(output, count), second_model.values(output, count));
    }
  }
  std::vector<OutputChange> changes(tallies.size());
  std::ranges::transform(tallies, changes.begin(), &DifferenceTally::result);
  return changes;
}

}  // namespace circlet
