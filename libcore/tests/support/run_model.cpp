#include "support/run_model.h"

#include <algorithm>

#include "backends/cpu/cpu_backend.h"
#include "compile/parameter_layout.h"
#include "compile/runnable.h"
#include "compile/training_graph.h"
#include "memory/plan_search.h"
#include "model/structure.h"
#include "passes/fuse_formulas.h"
#include "primitives/exchange.h"
#include "primitives/update.h"
#include "runtime/executor.h"
#include "select/decoder.h"

namespace circlet::test {
namespace {

template <class From, class To>
void copy_all(const From& from, To&& to) {
  if (from.size() != to.size()) throw std::length_error(fmt::format("{} values for {}", from.size(), to.size()));
  std::copy(from.begin(), from.end(), to.begin());
}

class MemoryBatch : public Batch {
 public:
  explicit MemoryBatch(const Samples& inputs, const Samples* targets = nullptr) : inputs_(inputs), targets_(targets) {}

  Index runs() const override { return std::ssize(inputs_); }
  Index samples_per_run() const override { return 1; }
  Index samples_in(Index /*run*/) const override { return 1; }
  Index first_sample_of(Index run) const override { return run; }

  void read_input(int input, Index run, std::span<float> out) const override {
    copy_all(inputs_[run][input].values, out);
  }
  void read_input(int input, Index run, std::span<std::int64_t> out) const override {
    copy_all(inputs_[run][input].values, out);
  }
  void read_target(const TargetName& target, Index run, std::span<float> out) const override {
    copy_all(targets_->at(run).at(target.output).values, out);
  }

 private:
  const Samples& inputs_;
  const Samples* targets_;
};

class MemorySink : public OutputSink {
 public:
  explicit MemorySink(Samples& outputs) : outputs_(outputs) {}

  void write(int output, Index run, std::span<const float> values) const override {
    copy_all(values, outputs_[run][output].values);
  }
  void write(int output, Index run, std::span<const std::int64_t> values) const override {
    copy_all(values, outputs_[run][output].values);
  }

 private:
  Samples& outputs_;
};

// A decoder that is given nothing but tokens takes them as a sequence.
Entry entry_for(const Model& model, const Samples& inputs) {
  const std::optional<Decoder> decoder = inputs.at(0).size() == 1 ? find_decoder(model) : std::nullopt;
  return decoder ? sequence_entry(*decoder, std::ssize(inputs[0][0].values)) : main_entry(model);
}

Forward check_and_lower(const Model& model, const Samples& inputs, const std::vector<TensorRef>& trained,
                        bool streams = false) {
  for (const Diagnostic& fault : check_structure(model)) {
    if (fault.severity == Severity::Error) throw Error(fault);
  }
  Entry entry = entry_for(model, inputs);
  entry.streams = streams;
  require_runnable(model, entry);
  for (std::size_t input = 0; input < entry.inputs.size(); ++input) {
    entry.inputs[input] = with_real_pairs(entry.inputs[input]);
    entry.inputs[input].shape = inputs.at(0).at(input).shape;
  }
  Forward forward = lower(model, entry, trained);
  adopt_fast_layouts(forward);
  return forward;
}

// Returns arrays of their shapes, full of NaN.
NdArrays emit_outputs(Forward& forward) {
  NdArrays unwritten;
  for (const NodeId output : forward.outputs) {
    emit_output(forward.graph.value(output), static_cast<int>(unwritten.size()));
    unwritten.push_back(filled(forward.graph[output].shape, std::numeric_limits<double>::quiet_NaN()));
  }
  return unwritten;
}

struct Running {
  Program program;
  Layout layout;
  Executor executor;

  Running(const Model& model, Program scheduled, const Strategy& strategy, Index runs)
      : program(std::move(scheduled)),
        layout(lay_out(program, for_batch(strategy, runs), cpu::plan_target())),
        executor(model, program, layout) {}

  static Strategy for_batch(Strategy strategy, Index runs) {
    strategy.runs_per_batch = runs;
    return strategy;
  }
};

NdArray as_in_file(const Model& model, const Parameter& parameter, std::span<const float> values) {
  const Tensor& tensor = model.subgraphs[parameter.tensor.subgraph].tensors[parameter.tensor.tensor];
  NdArray array = filled(tensor.sparsity ? Shape{std::ssize(values)} : tensor.shape);
  copy_all(in_file_layout(parameter, values), array.values);
  return array;
}

// Returns each node's gradient.
std::vector<NodeId> add_loss_and_backward(const Model& model, Forward& forward, const Samples& inputs,
                                          const Samples& targets, std::optional<kernels::Loss> loss) {
  std::vector<TargetKind> kinds;
  for (const NdArray& target : targets.at(0)) {
    kinds.push_back(target.values.empty() ? TargetKind::None : TargetKind::Values);
  }
  const Losses losses = add_losses(forward, entry_for(model, inputs).outputs, kinds, {loss});
  fuse_formulas(forward.graph, cpu::plan_target());
  return add_backward(model, forward, losses.objective, ignore_warning);
}

}  // namespace

Samples run_stream(const Model& model, const Samples& inputs, Index batch_size, int threads) {
  Forward forward = check_and_lower(model, inputs, {}, true);
  const NdArrays unwritten = emit_outputs(forward);
  const Compiled compiled = plan_program(make_program(std::move(forward.graph), cpu::plan_target()),
                                         {batch_size, threads}, cpu::plan_target());
  Executor executor(model, compiled.program, compiled.layout);
  Samples outputs;
  for (Index first = 0; first < std::ssize(inputs); first += batch_size) {
    const Samples batch(inputs.begin() + first, inputs.begin() + std::min(first + batch_size, std::ssize(inputs)));
    Samples results(batch.size(), unwritten);
    const MemorySink sink(results);
    executor.infer(MemoryBatch(batch), &sink);
    outputs.insert(outputs.end(), results.begin(), results.end());
  }
  return outputs;
}

Samples run_forward(const Model& model, const Samples& inputs, const Strategy& strategy) {
  Forward forward = check_and_lower(model, inputs, {});
  Samples outputs(inputs.size(), emit_outputs(forward));
  const MemorySink sink(outputs);
  Running(model, make_program(std::move(forward.graph), cpu::plan_target()), strategy, std::ssize(inputs))
      .executor.infer(MemoryBatch(inputs), &sink);
  return outputs;
}

std::unique_ptr<Batch> batch_of(const Samples& inputs, const Samples& targets) {
  return std::make_unique<MemoryBatch>(inputs, &targets);
}

TrainingGraph training_graph(const Model& model, const std::vector<TensorRef>& trained, const Samples& inputs,
                             const Samples& targets, const kernels::UpdateRule& rule, std::optional<double> clip_norm,
                             std::optional<kernels::Loss> loss) {
  Forward forward = check_and_lower(model, inputs, trained);
  add_updates(forward, add_loss_and_backward(model, forward, inputs, targets, loss), rule, clip_norm);
  return {make_program(std::move(forward.graph), cpu::plan_target()), std::move(forward.parameters), rule};
}

Gradients run_backward(const Model& model, const std::vector<TensorRef>& trained, const Samples& inputs,
                       const Samples& targets, const Strategy& strategy, std::optional<kernels::Loss> loss) {
  Forward forward = check_and_lower(model, inputs, trained);
  std::vector<NodeId> kept = add_loss_and_backward(model, forward, inputs, targets, loss);
  for (const Parameter& parameter : forward.parameters) {
    kept[parameter.variable] = keep(forward.graph.value(kept[parameter.variable])).id;
  }
  Running running(model, make_program(std::move(forward.graph), cpu::plan_target()), strategy, std::ssize(inputs));
  const Metrics& metrics = running.executor.train(MemoryBatch(inputs, &targets), 1, {});
  Gradients gradients{metrics[metric::loss], NdArrays(trained.size())};
  for (const Parameter& parameter : forward.parameters) {
    const auto position = std::ranges::find(trained, parameter.tensor) - trained.begin();
    gradients.of_tensor[position] = as_in_file(model, parameter, running.executor.read(kept[parameter.variable]));
  }
  return gradients;
}

}  // namespace circlet::test
