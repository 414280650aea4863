// Runs programs.
#pragma once

#include <atomic>
#include <exception>
#include <span>
#include <vector>

#include "backends/cpu/call.h"
#include "base/cluster.h"
#include "kernels/optimizer.h"
#include "memory/planner.h"
#include "model/model.h"
#include "primitives/sample_cache.h"
#include "runtime/arena_memory.h"
#include "runtime/gradient_buckets.h"
#include "runtime/metrics.h"
#include "runtime/node_observer.h"
#include "runtime/team.h"

namespace circlet {

// Runs a program in the memory of its layout. Every call is bound to its addresses beforehand, so a step allocates
// nothing. The arguments outlive it; the model only gives names to errors.
class Executor {
 public:
  // Runs the nodes that run once.
  Executor(const Model& model, const Program& program, const Layout& layout, Cluster& cluster = Cluster::alone());

  // That a batch may have. Each process of the cluster is given the same batch, reads only its share, and gets the
  // metrics of the whole.
  Index most_runs() const { return layout_.strategy.runs_per_batch * cluster_.size(); }

  // The gradient is that of loss_weight times the sum of the samples' losses. The metrics last until the next step.
  const Metrics& train(const Batch& batch, float loss_weight, const kernels::UpdateStep& update);
  // Stores the frozen front's outputs for the batch. Once every sample has been through this, train() skips the front.
  void fill_cache(const Batch& batch);
  // The forward pass alone.
  const Metrics& infer(const Batch& batch, const OutputSink* sink = nullptr);

  // To read or to write between steps.
  std::span<float> variable(NodeId id) const;
  // A variable, or what keep() returned, as the last step has left it. Throws for any other node.
  std::span<const float> read(NodeId id) const;

  // An argument of the steps that follow. Does nothing if no node takes it.
  template <class T>
  void set(std::string_view name, const T& value) {
    const SlotTable::Entry* entry = program_.graph.slots().find(name);
    if (entry == nullptr) return;
    for (cpu::Host& host : hosts_) host.set_argument(entry->first, value);
  }

  const ArenaMemory& memory() const { return memory_; }
  // For the steps that follow; null for none.
  void observe(NodeObserver* observer) { observer_ = observer; }

 private:
  struct Instruction {
    const cpu::Kernel* kernel = nullptr;
    int position = 0;
    cpu::Call call;
    bool barrier_before = false;
    bool takes_samples = false;
    bool sums_samples = false;
    bool continues_sum = false;
    bool only_trains = false;
  };

  // What one thread runs.
  struct Script {
    std::vector<Instruction> once, step, front, cache, forward, backward, finish;
    std::vector<cpu::Storage> storage;
    std::exception_ptr failure;
    Index failed_run = 0;  // the first of its micro-batch
  };

  void bind_kernels();
  void write_script(int thread, const std::vector<bool>& barriers);
  std::vector<Instruction>& section_at(Script& script, int position) const;
  std::byte* address_of(NodeId id, int worker) const;
  const Metrics& run_step(const Batch& batch, bool trains, CacheUse cache_use);
  void run_passes(int thread, kernels::Range share, bool trains);
  void run_unclaimed_passes(int thread, kernels::Range share);
  void run_forward(int thread, Index samples, bool accumulate = false);
  void run_last_backward(int thread, Index samples, bool accumulate);
  void send(int thread, const GradientBucket& bucket);
  void open_sums();
  void finish_in_cluster();
  void run(int thread, std::span<Instruction> instructions, Index samples = 1, bool accumulate = false);
  void rethrow_failure();

  const Model& model_;
  const Program& program_;
  const Layout& layout_;
  Cluster& cluster_;
  ArenaMemory memory_;
  std::vector<cpu::Kernel> kernels_;  // by position; empty where nothing runs
  std::vector<cpu::Host> hosts_;
  std::vector<Script> scripts_;
  std::vector<GradientBucket> buckets_;  // of the first worker's sums; none in a process on its own
  std::vector<double> slots_;            // each thread's, a cache line apart
  Metrics metrics_;
  std::vector<bool> is_readable_;  // by node
  CacheUse cache_use_ = CacheUse::Bypass;
  bool trains_ = false;  // in this step
  bool cache_is_filled_ = false;
  NodeObserver* observer_ = nullptr;
  bool adds_metrics_;  // over samples, so that the result depends on which thread takes which
  std::atomic<bool> failed_ = false;
  std::atomic<Index> next_pass_ = 0;
  Team team_;
};

}  // namespace circlet
