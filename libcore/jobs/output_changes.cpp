#include "jobs/output_changes.h"

#include <cmath>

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
  explicit DifferenceTally(const Port& port)
      : change_{port.signature_name.empty() ? port.name : port.signature_name},
        classes_(port.takes_reals() && !port.shape.empty() ? port.shape.back() : 1) {}

  void add(std::span<const float> before, std::span<const float> after) {
    for (std::size_t i = 0; i < before.size(); ++i) {
      const bool is_same = before[i] == after[i] || (std::isnan(before[i]) && std::isnan(after[i]));
      const double gap = is_same ? 0 : std::abs(static_cast<double>(before[i]) - after[i]);
      change_.largest_value = std::max<double>(change_.largest_value, std::abs(before[i]));
      change_.largest_difference = std::max<double>(change_.largest_difference, std::isnan(gap) ? INFINITY : gap);
      sum_ += gap;
    }
    count_ += std::ssize(before);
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
    return change;
  }

 private:
  OutputChange change_;
  Index classes_;
  double sum_ = 0;
  Index count_ = 0, rows_ = 0, agreeing_ = 0;
};

}  // namespace

std::vector<OutputChange> measure_output_changes(Prepared before, Prepared after, const RunSettings& settings) {
  constexpr Index most_kept_values = Index{1} << 22;
  const Dataset& data = *before.data;
  const std::vector<Port>& ports = before.entry.outputs;
  const Index per_run = data.samples_per_run();
  Index values_per_run = 1;
  for (const Port& port : ports) values_per_run += element_count(port.shape);
  const Index runs = std::clamp<Index>(most_kept_values / values_per_run, 1, (inference_batch(data) - 1) / per_run + 1);

  KeptOutputs first_model(before, settings, runs), second_model(after, settings, runs);
  std::vector<DifferenceTally> tallies(ports.begin(), ports.end());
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
