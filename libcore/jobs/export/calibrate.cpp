#include "jobs/export/calibrate.h"

#include <map>
#include <mutex>
#include <set>

#include "compile/runnable.h"
#include "compile/scored_outputs.h"
#include "compile/streaming.h"
#include "edit/find_detector.h"
#include "jobs/session/run_calls.h"
#include "jobs/session/session.h"
#include "model/calls.h"
#include "primitives/exchange.h"
#include "primitives/reduction.h"
#include "quantize/convert/equalize.h"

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

// Hands each emitted value to a function, from any of the threads.
class WatchingSink : public OutputSink, public CallSink {
 public:
  using See = std::function<void(int output, std::span<const float> values)>;

  explicit WatchingSink(See see) : see_(std::move(see)) {}

  void write(int output, Index /*run*/, std::span<const float> values) const override { see_(output, values); }
  void write(int output, ClipCall /*at*/, std::span<const float> values) const override { see_(output, values); }
  void write(int /*output*/, Index /*run*/, std::span<const std::int64_t> /*values*/) const override {
    fail(Code::Internal, "calibration was given integers");
  }

 private:
  See see_;
};

// The tensors of the entry's subgraph that each node computes, if they hold real numbers.
std::map<NodeId, std::set<int>> activations_by_node(Prepared& prepared) {
  const Subgraph& subgraph = prepared.model.subgraphs[prepared.entry.subgraph];
  const std::vector<int> sources = stored_sources(prepared.model, subgraph);
  std::map<NodeId, std::set<int>> activations;
  const auto note = [&](const std::vector<int>& tensors, const std::vector<NodeId>& nodes) {
    for (std::size_t position = 0; position < tensors.size(); ++position) {
      if (nodes[position] == no_node) continue;
      const Tensor& tensor = subgraph.tensors[sources[tensors[position]]];
      const Value value = prepared.forward.graph.value(nodes[position]);
      if (tensor.type != TensorType::Float32 || !value.is_real() || !prepared.model.data_of(tensor).empty()) continue;
      activations[value.id].insert(tensors[position]);
    }
  };
  for (const LoweredOperator& lowered : prepared.forward.operators) {
    if (lowered.subgraph != prepared.entry.subgraph) continue;
    note(subgraph.operators[lowered.op].inputs, lowered.inputs);
    note(subgraph.operators[lowered.op].outputs, lowered.outputs);
  }
  return activations;
}

// The model lowered for each way in which it may meet its data.
std::vector<Prepared> ways_to_run(Prepared prepared) {
  std::vector<Prepared> ways;
  if (prepared.data->holds_calls()) {
    ways.push_back(lowered_for_calls(std::move(prepared)));
    return ways;
  }
  // From the first state alone, state would seem constant, and all that reads it would saturate once it is deployed.
  if (find_streaming_operator(prepared.model, prepared.entry)) {
    Workload stream = prepared.with_model(prepared.model);
    stream.entry.streams = true;
    require_runnable(stream.model, stream.entry);
    ways.push_back(prepare(std::move(stream)));
  }
  ways.push_back(std::move(prepared));
  return ways;
}

void watch_all_data(Prepared prepared, const RunSettings& settings, std::string_view stage,
                    const StageProgress& progress, const WatchingSink& sink) {
  const std::shared_ptr<const Dataset> data = prepared.data;
  Index done = 0;
  const auto advance = [&](Index samples) { progress(stage, done += samples, data->size()); };
  advance(0);
  if (data->holds_calls()) {
    run_calls(std::move(prepared), settings, sink);
    advance(data->size());
  } else {
    Session(compile(std::move(prepared), settings, inference_batch(*data)))
        .infer({*data}, &sink, {.after = [&](const DataBatch& batch) { advance(batch.count()); }});
  }
}

ChannelPeaks find_channel_peaks(Prepared prepared, const RunSettings& settings, std::span<const ChannelGroup> groups,
                                const StageProgress& progress) {
  const std::size_t tensors = prepared.model.subgraphs[prepared.entry.subgraph].tensors.size();
  std::vector<Index> channels(tensors);
  for (const ChannelGroup& group : groups) {
    for (const int tensor : group.activations) channels[tensor] = group.channels;
  }
  ChannelPeaks peaks(tensors);
  for (Prepared& way : ways_to_run(std::move(prepared))) {
    std::vector<int> watched;  // by output
    for (const auto& [node, computed] : activations_by_node(way)) {
      const Value value = way.forward.graph.value(node);
      for (const int tensor : computed) {
        if (channels[tensor] == 0 || value.shape().empty() || value.shape().back() != channels[tensor]) continue;
        peaks[tensor].resize(channels[tensor]);
        for (const kernels::Reduction end : {kernels::Reduction::Minimum, kernels::Reduction::Maximum}) {
          emit_output(reduce(end, value, {channels[tensor]}), static_cast<int>(watched.size()));
          watched.push_back(tensor);
        }
      }
    }
    if (watched.empty()) continue;
    std::mutex mutex;
    const WatchingSink sink([&](int output, std::span<const float> ends) {
      const std::lock_guard lock(mutex);
      float* peak = peaks[watched[output]].data();
      for (const float end : ends) {
        *peak = std::max(*peak, std::abs(end));
        ++peak;
      }
    });
    watch_all_data(std::move(way), settings, "Equalizing channels", progress, sink);
  }
  return peaks;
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

Prepared equalize(Model& model, Prepared prepared, const RunSettings& settings, const std::vector<bool>& kept_float,
                  const StageProgress& progress) {
  const int subgraph = prepared.entry.subgraph;
  const std::vector<ChannelGroup> groups = find_channel_groups(model, subgraph, kept_float);
  if (groups.empty()) return prepared;
  equalize_channels(model, subgraph, groups, find_channel_peaks(prepared, settings, groups, progress),
                    prepared.data->size());
  return prepare(prepared.with_model(model));
}

std::vector<SeenValues> calibrate(Prepared prepared, const RunSettings& settings, const StageProgress& progress) {
  std::vector<SeenValues> seen(prepared.model.subgraphs[prepared.entry.subgraph].tensors.size());
  for (Prepared& way : ways_to_run(std::move(prepared))) {
    std::vector<std::set<int>> watched;  // by output
    for (auto& [node, computed] : activations_by_node(way)) {
      emit_output(way.forward.graph.value(node), static_cast<int>(watched.size()));
      watched.push_back(std::move(computed));
    }
    std::mutex mutex;
    const WatchingSink sink([&](int output, std::span<const float> values) {
      const kernels::Extremes extremes = kernels::extremes_of(std::ssize(values), values.data());
      const std::lock_guard lock(mutex);
      for (const int tensor : watched[output]) seen[tensor].add_run(extremes);
    });
    watch_all_data(std::move(way), settings, "Calibrating", progress, sink);
  }
  return seen;
}

}  // namespace circlet
