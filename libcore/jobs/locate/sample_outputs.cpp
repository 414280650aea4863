#include "jobs/locate/sample_outputs.h"

#include <algorithm>
#include <cmath>

#include "data/sample_shapes.h"
#include "jobs/session/kept_outputs.h"
#include "runtime/cpu_count.h"

namespace circlet {
namespace {

// A run for each thread, and more while their outputs are small.
Index runs_at_once(const Prepared& prepared, const RunSettings& settings) {
  constexpr Index roomy_elements = Index{1} << 20, most_runs_a_thread = 32;
  Index elements = 1;
  for (const Port& output : prepared.entry.outputs) elements += element_count(output.shape);
  const Index threads = settings.threads.value_or(usable_cpus());
  const Index runs = threads * std::clamp<Index>(roomy_elements / elements / threads, 1, most_runs_a_thread);
  return std::min(runs, (prepared.data->size() - 1) / prepared.samples_per_run() + 1);
}

void require_output_numbers(std::span<const float> values, const Dataset& data, Index sample) {
  if (std::ranges::none_of(values, [](float value) { return std::isnan(value); })) return;
  data.check_values();
  fail(Code::BadData, "the output for sample {} is not a number; `circlet validate` finds weights that are not finite",
       data.sample_name(sample));
}

}  // namespace

void for_each_sample(Prepared prepared, const RunSettings& settings, const OutputsVisitor& visit) {
  const std::shared_ptr<const Dataset> data = prepared.data;
  std::vector<SampleOutput> outputs;
  outputs.reserve(prepared.entry.outputs.size());
  for (const Port& port : prepared.entry.outputs) {
    outputs.push_back({.shape = sample_shape(port.shape, data->samples_per_run())});
  }
  const Index runs = runs_at_once(prepared, settings);
  KeptOutputs kept(std::move(prepared), settings, runs);
  kept.infer({*data}, [&](const DataBatch& batch) {
    for (Index place = 0; place < batch.count(); ++place) {
      for (std::size_t output = 0; output < outputs.size(); ++output) {
        outputs[output].values = kept.values(output, place, 1);
        require_output_numbers(outputs[output].values, *data, batch.sample_at(place));
      }
      visit(batch.sample_at(place), outputs);
    }
  });
}

}  // namespace circlet
