#include "jobs/session/run_calls.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <deque>
#include <exception>

#include "compile/runnable.h"
#include "compile/streaming.h"
#include "graph/primitive.h"
#include "jobs/session/call_batch.h"
#include "jobs/session/session.h"
#include "kernels/gemm.h"
#include "runtime/cpu_count.h"
#include "runtime/team.h"

namespace circlet {
namespace {

constexpr Index calls_per_batch = 256;

// Passes on the outputs of a batch of calls.
class CallOutputs : public OutputSink {
 public:
  CallOutputs(const CallBatch& batch, const CallSink& sink) : batch_(batch), sink_(sink) {}

  void write(int output, Index run, std::span<const float> values) const override {
    sink_.write(output, batch_.call_of(run), values);
  }
  void write(int output, Index run, std::span<const std::int64_t> values) const override {
    sink_.write_integers(output, batch_.call_of(run), values);
  }

 private:
  const CallBatch& batch_;
  const CallSink& sink_;
};

// A session that can go back to its first state.
class ClipSession {
 public:
  explicit ClipSession(const Planned& planned) : data_(*planned.data), session_(planned, Cluster::alone()) {
    const Program& program = planned.compiled.program;
    for (const NodeId id : program.order) {
      if (program.graph[id].as<prim::State>() == nullptr) continue;
      const std::span room(reinterpret_cast<std::byte*>(session_.write(id).data()), program.graph[id].bytes());
      states_.push_back({room, {room.begin(), room.end()}});
    }
  }

  void run(Index clip, Index calls, const CallSink& sink) {
    for (const SavedState& state : states_) std::ranges::copy(state.first, state.room.begin());
    const Index most = session_.executor().most_runs();
    for (Index first = 0; first < calls; first += most) {
      const CallBatch batch(data_, {clip, first}, std::min(most, calls - first));
      const CallOutputs outputs(batch, sink);
      session_.infer(batch, &outputs);
    }
  }

 private:
  struct SavedState {
    std::span<std::byte> room;
    std::vector<std::byte> first;
  };

  const Dataset& data_;
  Session session_;
  std::vector<SavedState> states_;
};

}  // namespace

void CallSink::write_integers(int output, ClipCall at, std::span<const std::int64_t> values) const {
  write(output, at, std::vector<float>(values.begin(), values.end()));
}

Prepared lowered_for_calls(Workload workload) {
  workload.entry.streams = find_streaming_operator(workload.model, workload.entry).has_value();
  require_runnable(workload.model, workload.entry);
  return prepare(std::move(workload));
}

void run_calls(Prepared prepared, const RunSettings& settings, const CallSink& sink, std::span<const Index> calls) {
  const std::shared_ptr<const Dataset> data = prepared.data;
  const int threads = settings.threads.value_or(usable_cpus());
  Index workers = std::min<Index>(threads, data->size());
  RunSettings of_worker = settings;
  of_worker.threads = threads / workers;
  const Planned planned = compile(std::move(prepared), of_worker, std::min(calls_per_batch, data->most_calls()));
  if (settings.memory_budget) {
    workers = std::clamp<Index>(*settings.memory_budget / std::max<Index>(planned.plan().total_bytes(), 1), 1, workers);
  }
  std::deque<ClipSession> sessions;
  while (std::ssize(sessions) < workers) sessions.emplace_back(planned);
  if (workers > 1) kernels::prepare_blas(threads);  // each session has asked only for its own threads

  // Clips are taken in their order and always finished, so the first one that fails is the same on any threads.
  std::atomic<Index> next = 0;
  std::vector<std::pair<Index, std::exception_ptr>> failures(workers, {data->size(), nullptr});
  Team(static_cast<int>(workers)).run([&](int worker) {
    for (Index clip = next++; clip < data->size(); clip = next++) {
      try {
        sessions[worker].run(clip, calls.empty() ? data->calls(clip) : calls[clip], sink);
      } catch (...) {
        failures[worker] = {clip, std::current_exception()};
        next = data->size();
      }
    }
  });
  const auto first = std::ranges::min_element(failures, {}, [](const auto& failure) { return failure.first; });
  if (first->second) std::rethrow_exception(first->second);
}

HighestOutputs::HighestOutputs(const Dataset& data, const RunSettings& settings, int outputs)
    : skipped_(skipped_calls(data, settings)), outputs_(outputs), highest_(data.size() * outputs) {}

void HighestOutputs::write(int output, ClipCall at, std::span<const float> values) const {
  if (at.call < skipped_) return;
  std::vector<float>& highest = highest_[at.clip * outputs_ + output];
  if (highest.empty()) highest.assign(values.begin(), values.end());
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i] > highest[i] || std::isnan(values[i])) highest[i] = values[i];
  }
}

}  // namespace circlet
