#include "runtime/executor.h"

#include <algorithm>
#include <utility>

#include "backends/cpu/cpu_backend.h"
#include "graph/primitive.h"
#include "io/mapped_file.h"
#include "kernels/gemm.h"
#include "runtime/barriers.h"

namespace circlet {
namespace {

// A worker's fixed part of a process's share.
kernels::Range runs_of_worker(kernels::Range share, int worker, int workers) {
  const auto [first, last] = kernels::Part{worker, workers}.of(share.size());
  return {share.begin + first, share.begin + last};
}

bool has_summed_slots(const SlotTable& slots) {
  return std::ranges::any_of(slots.entries(), [](const SlotTable::Entry& entry) {
    return entry.kind == SlotKind::Sum || entry.kind == SlotKind::ProcessSum;
  });
}

std::vector<bool> find_readable(const Program& program) {
  std::vector<bool> readable(program.graph.size());
  for (const NodeId id : program.order) {
    const Node& node = program.graph[id];
    if (node.primitive->traits.is_variable) readable[id] = true;
    if (node.as<prim::Keep>() != nullptr) readable[node.inputs[0]] = true;
  }
  return readable;
}

}  // namespace

Executor::Executor(const Model& model, const Program& program, const Layout& layout, Cluster& cluster)
    : model_(model),
      program_(program),
      layout_(layout),
      cluster_(cluster),
      memory_(layout),
      hosts_(layout.strategy.threads),
      scripts_(layout.strategy.threads),
      metrics_(program.graph.slots()),
      is_readable_(find_readable(program)),
      adds_metrics_(has_summed_slots(program.graph.slots())),
      team_(layout.strategy.threads) {
  const auto multiplies_floats = [&](NodeId id) {
    const Node& node = program.graph[id];
    return node.primitive->traits.macs > 0 && node.as<prim::IntegerLayer>() == nullptr;
  };
  if (std::ranges::any_of(program.order, multiplies_floats)) kernels::prepare_blas(layout.strategy.threads);
  bind_kernels();
  const std::size_t slots = program.graph.slots().size();
  const std::size_t slot_stride = slots + alignof(cpu::Host) / sizeof(double);
  slots_.resize(slot_stride * hosts_.size());
  const std::vector<bool> barriers = place_barriers(program, layout);
  for (int thread = 0; thread < layout.strategy.threads; ++thread) {
    cpu::Host& host = hosts_[thread];
    host.slots = std::span(slots_).subspan(thread * slot_stride, slots);
    host.all_threads = hosts_;
    host.floats_between_workers = layout.arenas[1].bytes / bytes_of(Element::Real);
    host.copies.resize(layout.strategy.workers());
    write_script(thread, barriers);
  }
  if (cluster.size() > 1) buckets_ = bucket_gradients(program, layout, [&](NodeId id) { return variable(id); });
  team_.run([&](int thread) { run(thread, scripts_[thread].once); });
  rethrow_failure();
  release_mapped_pages();
}

std::byte* Executor::address_of(NodeId id, int worker) const {
  if (id == no_node) return nullptr;
  const int buffer = layout_.lifetimes.value_buffer[id];
  if (buffer != no_buffer) return memory_.address(buffer, worker);
  return const_cast<std::byte*>(stored_in_place(program_.graph[storage_of(program_.graph, id)]));
}

std::vector<Executor::Instruction>& Executor::section_at(Script& script, int position) const {
  if (position < program_.step_begin) return script.once;
  if (position < program_.pass_begin) return script.step;
  if (position < program_.pass_begin + program_.front_nodes) return script.front;
  if (position < program_.pass_begin + program_.front_nodes + program_.cache_nodes) return script.cache;
  if (position < program_.backward_begin) return script.forward;
  return position < program_.finish_begin ? script.backward : script.finish;
}

void Executor::bind_kernels() {
  kernels_.reserve(program_.size());
  for (const NodeId id : program_.order) {
    const Node& node = program_.graph[id];
    const Traits& traits = node.primitive->traits;
    const bool runs = !traits.is_alias && (layout_.lifetimes.value_buffer[id] != no_buffer || traits.has_effect);
    kernels_.push_back(runs ? cpu::bind_kernel(program_.graph, node) : nullptr);
  }
}

void Executor::write_script(int thread, const std::vector<bool>& barriers) {
  const Strategy& strategy = layout_.strategy;
  Script& script = scripts_[thread];
  std::size_t operands = 0;
  for (const NodeId id : program_.order) operands += program_.graph[id].inputs.size();
  script.storage.reserve(operands);  // calls point into it

  std::vector<cpu::Storage> inputs;
  bool barrier_owed = false;
  for (int position = 0; position < program_.size(); ++position) {
    const NodeId id = program_.order[position];
    const Node& node = program_.graph[id];
    barrier_owed = barrier_owed || barriers[position];
    if (!kernels_[position]) continue;

    const bool alone = program_.in_pass(position) && !strategy.share_operators;
    const int worker = alone ? thread : 0;
    const auto floats = [&](NodeId operand) { return reinterpret_cast<const float*>(address_of(operand, worker)); };
    cpu::Call call = cpu::describe_call(program_.graph, node, strategy.micro_batch, strategy.scratch_goal, inputs);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      script.storage.push_back({address_of(node.inputs[i], worker), inputs[i].stride});
    }
    call.inputs = std::span(script.storage).last(inputs.size());
    call.output.data = address_of(id, worker);
    call.part = alone ? kernels::Part{} : kernels::Part{thread, strategy.threads};
    call.epilogue.bias = floats(node.fused.bias);
    call.epilogue.addend = floats(node.fused.addend);
    call.epilogue.gate = floats(node.fused.gate);
    call.scratch = reinterpret_cast<float*>(memory_.address(layout_.lifetimes.scratch_buffer[id], worker) +
                                            call.part.index * layout_.lifetimes.scratch_stride[id]);
    call.host = &hosts_[thread];

    const bool waits = std::exchange(barrier_owed, false) && call.part.count > 1;
    section_at(script, position)
        .push_back({&kernels_[position], position, call, waits, node.phase == Phase::Pass, node.sums_samples,
                    node.adds_onto != no_node, node.backward && program_.in_pass(position)});
  }
}

// After a failure, threads skip the work but still meet at every barrier.
void Executor::run(int thread, std::span<Instruction> instructions, Index samples, bool accumulate) {
  for (Instruction& instruction : instructions) {
    if (instruction.barrier_before) team_.barrier();
    if (instruction.only_trains && !trains_) continue;
    if (scripts_[thread].failure || (instruction.call.part.count > 1 && failed_.load(std::memory_order_relaxed)))
      continue;
    if (instruction.takes_samples) instruction.call.samples = samples;
    instruction.call.accumulate = instruction.sums_samples && (accumulate || instruction.continues_sum);
    try {
      if (observer_ != nullptr) observer_->started(thread, instruction.position);
      (*instruction.kernel)(instruction.call);
      if (observer_ != nullptr) {
        observer_->finished(thread, instruction.position,
                            static_cast<double>(instruction.call.samples) / instruction.call.part.count);
      }
      continue;
    } catch (const cpu::SampleFault& fault) {
      const Node& node = program_.at(instruction.position);
      const cpu::Host& host = hosts_[thread];
      std::string message = fault.message;
      if (node.place.op >= 0) {
        message = fmt::format("{}: {}", operator_label(model_, node.place.subgraph, node.place.op), message);
      }
      if (node.phase == Phase::Pass) {
        message = fmt::format("sample {}: {}", host.batch->name_of(host.first_run + fault.sample), message);
      }
      const Code code = node.phase == Phase::Pass ? Code::BadData : Code::BadOption;
      scripts_[thread].failure = std::make_exception_ptr(Error(code, message, node.place));
    } catch (...) {
      scripts_[thread].failure = std::current_exception();
    }
    scripts_[thread].failed_run = hosts_[thread].first_run;
    failed_ = true;
  }
}

void Executor::run_forward(int thread, Index samples, bool accumulate) {
  if (cache_use_ != CacheUse::Read) run(thread, scripts_[thread].front, samples);
  run(thread, scripts_[thread].cache, samples);
  if (cache_use_ != CacheUse::Fill) run(thread, scripts_[thread].forward, samples, accumulate);
}

// Each worker takes a fixed run of the batch, so that sums are always added in the same order.
void Executor::run_passes(int thread, kernels::Range share, bool trains) {
  const Strategy& strategy = layout_.strategy;
  cpu::Host& host = hosts_[thread];
  const int worker = strategy.share_operators ? 0 : thread;
  if (worker >= host.workers) {
    for (std::size_t bucket = 0; trains && bucket < buckets_.size(); ++bucket) send(thread, buckets_[bucket]);
    return;
  }
  if (!trains && !adds_metrics_ && host.workers > 1) return run_unclaimed_passes(thread, share);
  const kernels::Range runs = runs_of_worker(share, worker, host.workers);
  for (host.first_run = runs.begin; host.first_run < runs.end; host.first_run += strategy.micro_batch) {
    const Index samples = std::min<Index>(strategy.micro_batch, runs.end - host.first_run);
    const bool is_first = host.first_run == runs.begin, is_last = host.first_run + samples == runs.end;
    if (strategy.share_operators && !is_first) team_.barrier();
    run_forward(thread, samples, !is_first);
    if (trains && is_last) run_last_backward(thread, samples, !is_first);
    if (trains && !is_last) run(thread, scripts_[thread].backward, samples, !is_first);
  }
}

// Where nothing is summed, the same micro-batches go to whichever worker is free, so that a slow core holds up no
// other.
void Executor::run_unclaimed_passes(int thread, kernels::Range share) {
  cpu::Host& host = hosts_[thread];
  const Index micro_batch = layout_.strategy.micro_batch;
  const Index longest = (share.size() - 1) / host.workers + 1, each = (longest - 1) / micro_batch + 1;
  while (!scripts_[thread].failure) {
    const Index pass = next_pass_.fetch_add(1, std::memory_order_relaxed);
    if (pass >= each * host.workers) return;
    const kernels::Range runs = runs_of_worker(share, static_cast<int>(pass / each), host.workers);
    host.first_run = runs.begin + pass % each * micro_batch;
    if (host.first_run < runs.end) run_forward(thread, std::min(micro_batch, runs.end - host.first_run));
  }
}

// Each bucket leaves at a fixed place in the pass, and travels while the nodes after it run.
void Executor::run_last_backward(int thread, Index samples, bool accumulate) {
  std::span<Instruction> rest = scripts_[thread].backward;
  for (const GradientBucket& bucket : buckets_) {
    for (; !rest.empty() && rest.front().position < bucket.complete_at; rest = rest.subspan(1)) {
      run(thread, rest.first(1), samples, accumulate);
      if (thread == 0) cluster_.advance_sums();
    }
    send(thread, bucket);
  }
  run(thread, rest, samples, accumulate);
}

// All threads come here. They add the workers' copies onto the first, in a fixed order.
void Executor::send(int thread, const GradientBucket& bucket) {
  team_.barrier();
  if (cpu::Host& host = hosts_[thread]; host.workers != 1) {
    const kernels::Part part{thread, layout_.strategy.threads};
    for (const std::span<float> sum : bucket.pieces) {
      cpu::add_up_workers(host, sum.data(), sum.data(), part.of(std::ssize(sum), kernels::cache_line_floats));
    }
    team_.barrier();
  }
  if (thread == 0) cluster_.start_sum(bucket.pieces);
}

// The first bucket is as large as any.
void Executor::open_sums() {
  std::size_t floats = 0;
  if (!buckets_.empty()) {
    for (const std::span<float> piece : buckets_[0].pieces) floats += piece.size();
  }
  cluster_.open_sums(buckets_.size(), floats);
}

const Metrics& Executor::run_step(const Batch& batch, bool trains, CacheUse cache_use) {
  const kernels::Range share = kernels::Part{cluster_.process(), cluster_.size()}.of(batch.runs());
  const bool is_alone = cluster_.size() == 1;
  trains_ = trains;
  cache_use_ = cache_use;
  set(step_argument::cache_use, cache_use);
  for (cpu::Host& host : hosts_) {
    host.batch = &batch;
    metrics_.clear(host.slots);
    host.workers = static_cast<int>(std::min<Index>(layout_.strategy.workers(), share.size()));
  }
  next_pass_ = 0;
  if (trains && !is_alone) open_sums();
  team_.run([&](int thread) {
    Script& script = scripts_[thread];
    run(thread, script.step);
    if (!script.step.empty()) team_.barrier();
    run_passes(thread, share, trains);
    if (!trains || !is_alone || script.finish.empty()) return;
    team_.barrier();
    run(thread, script.finish);
  });
  if (trains && !is_alone) finish_in_cluster();
  rethrow_failure();
  metrics_.clear();
  for (const cpu::Host& host : hosts_) metrics_.include(host.slots);
  if (!is_alone) metrics_.combine_over(cluster_);
  return metrics_;
}

// With the cluster's sums in the place of its own, the first worker acts as the only one.
void Executor::finish_in_cluster() {
  cluster_.finish_sums();
  rethrow_failure();
  for (cpu::Host& host : hosts_) host.workers = 1;
  team_.run([&](int thread) { run(thread, scripts_[thread].finish); });
}

const Metrics& Executor::train(const Batch& batch, float loss_weight, const kernels::UpdateStep& update) {
  set(step_argument::loss_weight, loss_weight);
  set(step_argument::update, update);
  return run_step(batch, true, cache_is_filled_ ? CacheUse::Read : CacheUse::Bypass);
}

void Executor::fill_cache(const Batch& batch) {
  run_step(batch, false, CacheUse::Fill);
  cache_is_filled_ = true;
}

const Metrics& Executor::infer(const Batch& batch, const OutputSink* sink) {
  for (cpu::Host& host : hosts_) host.sink = sink;
  return run_step(batch, false, CacheUse::Bypass);
}

std::span<float> Executor::variable(NodeId id) const {
  return {reinterpret_cast<float*>(address_of(id, 0)), static_cast<std::size_t>(program_.graph[id].count())};
}

std::span<const float> Executor::read(NodeId id) const {
  if (!is_readable_[id]) fail(Code::Internal, "node {} is read, but was not kept before planning", id);
  return variable(id);
}

// The earliest in the batch, whichever thread met it.
void Executor::rethrow_failure() {
  const Script* earliest = nullptr;
  for (const Script& script : scripts_) {
    if (script.failure && (earliest == nullptr || script.failed_run < earliest->failed_run)) earliest = &script;
  }
  if (earliest != nullptr) std::rethrow_exception(earliest->failure);
}

}  // namespace circlet
