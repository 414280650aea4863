#include "jobs/inspect/paired_runs.h"

#include <atomic>
#include <cmath>
#include <deque>
#include <exception>

#include "jobs/session/call_batch.h"
#include "jobs/session/session.h"
#include "kernels/gemm.h"
#include "primitives/exchange.h"
#include "runtime/cpu_count.h"
#include "runtime/team.h"

namespace circlet {
namespace {

using RivalSums = std::vector<std::vector<SquareSums>>;

// What the reference gave in one run.
struct ReferenceValues : OutputSink {
  void write(int output, Index /*run*/, std::span<const float> values) const override {
    outputs[output].assign(values.begin(), values.end());
  }
  void write(int output, Index /*run*/, std::span<const std::int64_t> values) const override {
    outputs[output].assign(values.begin(), values.end());
  }

  mutable std::vector<std::vector<float>> outputs;
};

// One run of a rival: it feeds that, and adds up the differences of what comes out.
class RivalRun : public Batch, public OutputSink {
 public:
  RivalRun(const Batch& data, const Rival& rival, int data_inputs, const ReferenceValues& exact,
           std::vector<SquareSums>& sums)
      : data_(data), rival_(rival), data_inputs_(data_inputs), exact_(exact), sums_(sums) {}

  Index runs() const override { return 1; }
  Index samples_per_run() const override { return data_.samples_per_run(); }
  Index samples_in(Index run) const override { return data_.samples_in(run); }
  Index first_sample_of(Index run) const override { return data_.first_sample_of(run); }
  std::string name_of(Index run) const override { return data_.name_of(run); }

  void read_input(int input, Index run, std::span<float> out) const override {
    if (input < data_inputs_) {
      data_.read_input(input, run, out);
      if (input == 0) rival_.first_input.apply(out);
      return;
    }
    const auto& [output, factors] = rival_.feeds[input - data_inputs_];
    std::ranges::copy(exact_.outputs[output], out.begin());
    for (std::size_t i = 0; !factors.empty() && i < out.size(); ++i) out[i] *= factors[i % factors.size()];
  }
  void read_input(int input, Index run, std::span<std::int64_t> out) const override {
    data_.read_input(input, run, out);
  }
  void read_target(const TargetName& target, Index run, std::span<float> out) const override {
    data_.read_target(target, run, out);
  }

  void write(int output, Index /*run*/, std::span<const float> values) const override { add(output, values); }
  void write(int output, Index /*run*/, std::span<const std::int64_t> values) const override { add(output, values); }

 private:
  template <class T>
  void add(int output, std::span<const T> values) const {
    const ChannelFactors& factors = rival_.outputs[output].factors;
    const float* exact = exact_.outputs[rival_.outputs[output].output].data();
    const T* found = values.data();
    // A padded last run ends in copies of a sample.
    const Index count = std::ssize(values) * samples_in(0) / samples_per_run(), channels = std::ssize(factors);
    double signal = 0, noise = 0;
    for (Index i = 0; i < count; ++i) {
      const double a = exact[i], b = static_cast<float>(found[i]) / (channels == 0 ? 1 : factors[i % channels]);
      if (std::isfinite(a - b)) {
        signal += a * a;
        noise += (a - b) * (a - b);
      } else if (a != b && !(std::isnan(a) && std::isnan(b))) {
        noise = INFINITY;
      }
    }
    sums_[output] += {signal, noise};
  }

  const Batch& data_;
  const Rival& rival_;
  int data_inputs_;
  const ReferenceValues& exact_;
  std::vector<SquareSums>& sums_;
};

// A thread's sessions. The plans are the reference's, and then the rivals'.
class PairedSessions {
 public:
  PairedSessions(const std::vector<Planned>& plans, const std::vector<Rival>& rivals, std::size_t emitted)
      : plans_(plans), rivals_(rivals) {
    exact_.outputs.resize(emitted);
  }

  // A part of the data is a whole recording, or else one run.
  void add_part(Index part, RivalSums& sums) {
    const Dataset& data = *plans_[0].data;
    if (data.holds_calls() && plans_[0].entry.streams) sessions_.clear();  // back to the first state
    while (sessions_.size() < plans_.size()) sessions_.emplace_back(plans_[sessions_.size()], Cluster::alone());
    if (data.holds_calls()) {
      for (Index call = 0; call < data.calls(part); ++call) add_run(CallBatch(data, {part, call}, 1), sums);
    } else {
      const Index first = part * data.samples_per_run();
      const SampleOrder order = SampleOrder::in_file_order(data.size());
      add_run(DataBatch(data, order, first, std::min(data.samples_per_run(), data.size() - first)), sums);
    }
  }

 private:
  void add_run(const Batch& batch, RivalSums& sums) {
    sessions_[0].infer(batch, &exact_);
    for (std::size_t i = 0; i < rivals_.size(); ++i) {
      const auto data_inputs = static_cast<int>(plans_[i + 1].entry.inputs.size() - rivals_[i].feeds.size());
      const RivalRun run(batch, rivals_[i], data_inputs, exact_, sums[i]);
      sessions_[i + 1].infer(run, &run);
    }
  }

  const std::vector<Planned>& plans_;
  const std::vector<Rival>& rivals_;
  std::deque<Session> sessions_;
  ReferenceValues exact_;
};

}  // namespace

RivalSums run_paired(Prepared reference, std::span<const NodeId> emitted, std::vector<Rival> rivals,
                     const RunSettings& settings, const StageProgress& progress) {
  const Dataset& data = *reference.data;
  const Index per_part = data.holds_calls() ? 1 : data.samples_per_run(), parts = (data.size() - 1) / per_part + 1;
  const bool is_one_stream = reference.entry.streams && !data.holds_calls();
  const auto threads =
      static_cast<int>(std::min<Index>(is_one_stream ? 1 : settings.threads.value_or(usable_cpus()), parts));

  for (int i = 0; i < std::ssize(emitted); ++i) emit_output(reference.forward.graph.value(emitted[i]), i);
  const RunSettings alone{.threads = 1};
  std::vector<Planned> plans;
  plans.reserve(rivals.size() + 1);
  plans.push_back(compile(std::move(reference), alone, per_part));
  RivalSums total;
  for (Rival& rival : rivals) {
    plans.push_back(compile(std::move(rival.prepared), alone, per_part));
    total.emplace_back(rival.outputs.size());
  }
  const RivalSums blank = total;
  std::deque<PairedSessions> workers;
  while (std::ssize(workers) < threads) workers.emplace_back(plans, rivals, emitted.size());
  kernels::prepare_blas(threads);

  Team team(threads);
  const Index parts_per_round = Index{4} * threads;
  for (Index first = 0; first < parts; first += parts_per_round) {
    const Index count = std::min(parts_per_round, parts - first);
    std::vector<RivalSums> sums(count, blank);
    std::vector<std::exception_ptr> failures(count);
    std::atomic<Index> next = 0;
    team.run([&](int worker) {
      for (Index part = next++; part < count; part = next++) {
        try {
          workers[worker].add_part(first + part, sums[part]);
        } catch (...) {
          failures[part] = std::current_exception();
        }
      }
    });
    for (Index part = 0; part < count; ++part) {
      if (failures[part]) std::rethrow_exception(failures[part]);
      for (std::size_t rival = 0; rival < total.size(); ++rival) {
        for (std::size_t i = 0; i < total[rival].size(); ++i) total[rival][i] += sums[part][rival][i];
      }
    }
    progress("Comparing samples", std::min((first + count) * per_part, data.size()), data.size());
  }
  return total;
}

}  // namespace circlet
