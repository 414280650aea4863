#include "jobs/export/drawn_calls.h"

#include <algorithm>

#include "data/sample_order.h"
#include "jobs/session/run_calls.h"
#include "primitives/exchange.h"

namespace circlet {
namespace {

struct KeptCalls : CallSink {
  void write(int output, ClipCall at, std::span<const float> values) const override {
    std::ranges::copy(values, outputs[output].begin() + (first_rows[at.clip] + at.call) * std::ssize(values));
  }

  std::vector<Index> first_rows;  // by clip
  mutable std::vector<std::vector<float>> outputs;
};

}  // namespace

std::vector<std::vector<float>> outputs_on_drawn_calls(Workload workload, const RunSettings& settings,
                                                       Index most_calls) {
  Prepared prepared = lowered_for_calls(std::move(workload));
  const Dataset& data = *prepared.data;
  const SampleOrder order = SampleOrder::shuffled(data.size(), 0, 0);
  std::vector<Index> calls(data.size());
  KeptCalls kept;
  kept.first_rows.resize(data.size());
  Index rows = 0;
  for (Index position = 0; position < data.size(); ++position) {
    const Index clip = order[position];
    kept.first_rows[clip] = rows;
    calls[clip] = std::min(data.calls(clip), most_calls - rows);
    rows += calls[clip];
  }
  for (int output = 0; output < std::ssize(prepared.forward.outputs); ++output) {
    emit_output(prepared.output(output), output);
    kept.outputs.emplace_back(rows * prepared.output(output).count());
  }
  run_calls(std::move(prepared), settings, kept, calls);
  return std::move(kept.outputs);
}

}  // namespace circlet
