#include "jobs/export/calibrate.h"

#include <map>
#include <mutex>

#include "compile/runnable.h"
#include "compile/scored_outputs.h"
#include "compile/streaming.h"
#include "edit/find_detector.h"
#include "jobs/session/run_calls.h"
#include "jobs/session/session.h"
#include "model/calls.h"
#include "primitives/exchange.h"

namespace circlet {
namespace {

// Marks the operator at this place. A fault in another subgraph is laid on every operator that calls one.
void block_operator(const Subgraph& subgraph, int index, Place place, std::vector<bool>& blocked) {
  for (int op = 0; op < std::ssize(blocked); ++op) {
    if (place.subgraph == index ? place.op == op : !calls_of(subgraph.operators[op]).empty()) blocked[op] = true;
  }
}

bool is_beyond_circlet(Code code) {
  return code == Code::UnsupportedOperator || code == Code::DataDependentShape || code == Code::LimitExceeded;
}

class ExtremesSink : public OutputSink, public CallSink {
 public:
  explicit ExtremesSink(std::size_t outputs) : seen_(outputs) {}

  const kernels::Extremes& seen(int output) const { return seen_[output]; }

  void write(int output, Index /*run*/, std::span<const float> values) const override {
    const kernels::Extremes extremes = kernels::extremes_of(std::ssize(values), values.data());
    const std::lock_guard lock(mutex_);
    seen_[output].include(extremes);
  }
  void write(int output, ClipCall at, std::span<const float> values) const override { write(output, at.call, values); }
  void write(int /*output*/, Index /*run*/, std::span<const std::int64_t> /*values*/) const override {
    fail(Code::Internal, "calibration was given integers");
  }

 private:
  mutable std::mutex mutex_;
  mutable std::vector<kernels::Extremes> seen_;
};

std::vector<kernels::Extremes> watch_ranges(Prepared prepared, const RunSettings& settings) {
  const Subgraph& subgraph = prepared.model.subgraphs[prepared.entry.subgraph];
  const std::vector<int> sources = stored_sources(prepared.model, subgraph);
  std::map<NodeId, int> output_of_node;
  std::map<int, int> output_of_tensor;
  const auto watch = [&](const std::vector<int>& tensors, const std::vector<NodeId>& nodes) {
    for (std::size_t position = 0; position < tensors.size(); ++position) {
      if (nodes[position] == no_node) continue;
      const Tensor& tensor = subgraph.tensors[sources[tensors[position]]];
      const Value value = prepared.forward.graph.value(nodes[position]);
      if (tensor.type != TensorType::Float32 || !value.is_real() || !prepared.model.data_of(tensor).empty()) continue;
      const auto [watched, is_new] = output_of_node.try_emplace(value.id, static_cast<int>(output_of_node.size()));
      if (is_new) emit_output(value, watched->second);
      output_of_tensor[tensors[position]] = watched->second;
    }
  };
  for (const LoweredOperator& lowered : prepared.forward.operators) {
    if (lowered.subgraph != prepared.entry.subgraph) continue;
    watch(subgraph.operators[lowered.op].inputs, lowered.inputs);
    watch(subgraph.operators[lowered.op].outputs, lowered.outputs);
  }

  const Dataset& data = *prepared.data;
  std::vector<kernels::Extremes> seen(subgraph.tensors.size());
  const ExtremesSink sink(output_of_node.size());
  if (data.holds_calls()) {
    run_calls(std::move(prepared), settings, sink);
  } else {
    Session(compile(std::move(prepared), settings, inference_batch(data))).infer({data}, &sink);
  }
  for (const auto& [tensor, output] : output_of_tensor) seen[tensor] = sink.seen(output);
  return seen;
}

}  // namespace

Entry compared_entry(const Model& model, const RunSettings& settings) {
  const Entry entry = choose_entry(model, settings.entry);
  return ahead_of_post_processing(model, entry).value_or(entry);
}

Prepared on_samples(const Model& model, const RunSettings& settings, const StoredMetadata& stored, const Warn& warn) {
  const Entry entry = compared_entry(model, settings);
  require_runnable(model, entry);
  Prepared prepared = prepare({model, with_input_shapes(entry, with_remembered(settings.data, stored))});
  // A detector sees whole pictures, and a keypoint model crops.
  if (const Entry whole = choose_entry(model, settings.entry);
      labelling_of(settings.data) == Labelling::Keypoints && find_unsupported(model, whole).empty()) {
    if (auto detector = find_detector(model, whole, settings.detector, Labelling::Keypoints, warn))
      prepared.detector = std::make_shared<Detector>(std::move(*detector));
  }
  prepared.data = open_data(prepared, settings, stored, {.reads_targets = false}, warn);
  if (!prepared.data->holds_calls()) warn_if_streaming(model, entry, warn);
  prepared.data->check_values();
  return prepared;
}

RunnablePart find_runnable_part(const Model& model, RunSettings settings, const StoredMetadata& stored,
                                const Warn& warn) {
  const Entry entry = choose_entry(model, settings.entry);
  const Subgraph& subgraph = model.subgraphs[entry.subgraph];
  std::vector<bool> blocked(subgraph.operators.size());
  std::vector<Diagnostic> obstacles = find_unsupported(model, entry);
  // Some obstacles, such as a shape that depends on the data, show only when their operator is lowered.
  while (true) {
    const std::vector<bool> blocked_before = blocked;
    for (const Diagnostic& obstacle : obstacles) block_operator(subgraph, entry.subgraph, obstacle.place, blocked);
    if (!obstacles.empty()) {
      settings.entry.outputs.clear();
      for (const int tensor : tensors_ahead_of(subgraph, blocked))
        settings.entry.outputs.push_back(std::to_string(tensor));
      if (settings.entry.outputs.empty() || blocked == blocked_before) {
        const Diagnostic& first = obstacles.front();
        throw Error(first.code, first.message + ", so no part of the model can be calibrated", first.place);
      }
    }
    try {
      RunnablePart part{on_samples(model, settings, stored, warn), obstacles.empty()};
      if (part.is_whole) return part;
      const Diagnostic& first = obstacles.front();
      warn({first.code, first.message + "; what follows it stays float, and the outputs are not compared", first.place,
            Severity::Warning});
      return part;
    } catch (const Error& error) {
      if (error.diagnostic().place.op < 0 || !is_beyond_circlet(error.code())) throw;
      obstacles.push_back(error.diagnostic());
    }
  }
}

std::vector<kernels::Extremes> calibrate(Prepared prepared, const RunSettings& settings) {
  if (prepared.data->holds_calls()) return watch_ranges(lowered_for_calls(std::move(prepared)), settings);
  if (!find_streaming_operator(prepared.model, prepared.entry)) return watch_ranges(std::move(prepared), settings);
  // From the first state alone, state would seem constant, and all that reads it would saturate once it is deployed.
  Workload stream = prepared.with_model(prepared.model);
  stream.entry.streams = true;
  require_runnable(stream.model, stream.entry);
  std::vector<kernels::Extremes> seen = watch_ranges(std::move(prepared), settings);
  const std::vector<kernels::Extremes> in_stream = watch_ranges(prepare(std::move(stream)), settings);
  for (std::size_t tensor = 0; tensor < seen.size(); ++tensor) seen[tensor].include(in_stream[tensor]);
  return seen;
}

}  // namespace circlet
