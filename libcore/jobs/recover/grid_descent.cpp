#include "jobs/recover/grid_descent.h"

#include <cmath>
#include <map>
#include <set>

#include "compile/parameter_layout.h"
#include "ops/operator.h"
#include "quantize/scheme/block_scales.h"
#include "quantize/scheme/real_values.h"

namespace circlet {
namespace {

// In steps. The writer may have rounded a weight the other way on purpose, and tuning is to start from what it wrote.
constexpr float farthest_from_code = 0.45F;

// A constant without a grid counts as having this many steps up to its largest value.
constexpr float steps_of_float_weights = 127, steps_of_float_bias = 32;

// Quantizing adds and drops conversions, and keeps the other operators in their order.
std::vector<const Operator*> computing_operators(const Model& model, int subgraph) {
  std::vector<const Operator*> operators;
  for (const Operator& op : model.subgraphs[subgraph].operators) {
    const QuantizationFacts& facts = quantization_facts(model, op);
    if (!facts.changes_precision() && !facts.decodes()) operators.push_back(&op);
  }
  return operators;
}

// By constant of the quantized model, the one that it was written from.
std::map<TensorRef, int> find_float_originals(const Model& source, const Model& quantized) {
  std::map<TensorRef, int> originals;
  for (int index = 0; index < std::min(std::ssize(source.subgraphs), std::ssize(quantized.subgraphs)); ++index) {
    const Subgraph &before = source.subgraphs[index], &after = quantized.subgraphs[index];
    const std::vector<int> stored_before = stored_sources(source, before), stored = stored_sources(quantized, after);
    const auto old_operators = computing_operators(source, index), operators = computing_operators(quantized, index);
    for (std::size_t i = 0; i < std::min(old_operators.size(), operators.size()); ++i) {
      const Operator &old_op = *old_operators[i], &op = *operators[i];
      if (source.type_of(old_op) != quantized.type_of(op)) break;
      for (std::size_t position = 0; position < std::min(old_op.inputs.size(), op.inputs.size()); ++position) {
        if (old_op.inputs[position] < 0 || op.inputs[position] < 0) continue;
        const int original = stored_before[old_op.inputs[position]], tensor = stored[op.inputs[position]];
        if (is_real_constant(source, before.tensors[original]) &&
            element_count(before.tensors[original].shape) == element_count(after.tensors[tensor].shape)) {
          originals[{index, tensor}] = original;
        }
      }
    }
  }
  return originals;
}

// In the file's layout.
struct GridStart {
  std::vector<float> values, steps;
};

GridStart start_on_grid(const Model& model, const ConstantUse& use, std::span<const float> originals) {
  const Subgraph& subgraph = model.subgraphs[use.subgraph];
  const Tensor tensor = with_block_scales(model, subgraph, subgraph.tensors[use.tensor]);
  GridStart start{real_elements(model, tensor)};
  const Index count = std::ssize(start.values);
  if (is_coarse(tensor)) {
    const ChannelQuantParams grid = channel_qparams(tensor);
    start.steps.resize(count);
    for (Index i = 0; i < count; ++i) {
      const float step = start.steps[i] = grid.at(i).scale;
      if (originals.empty()) continue;
      start.values[i] +=
          std::clamp(originals[i] - start.values[i], -farthest_from_code * step, farthest_from_code * step);
    }
  } else {
    // A layer's bias is far finer than its result, whose steps are the ones that matter.
    const Tensor& result = subgraph.tensors[subgraph.operators[use.op].outputs[0]];
    const kernels::Extremes range = kernels::extremes_of(count, start.values.data());
    const float largest = std::max(-range.low, range.high);
    float step = largest / (use.is_bias ? steps_of_float_bias : steps_of_float_weights);
    if (const std::optional<QuantParams> qparams = qparams_of(result); qparams && use.is_bias) {
      step = (qparams->span().high - qparams->span().low) / 255;
    }
    start.steps.assign(count, std::isfinite(step) ? step : 0);
  }
  for (Index i = 0; i < count && !use.is_bias; ++i) {
    if ((originals.empty() ? start.values[i] : originals[i]) == 0) start.steps[i] = 0;
  }
  return start;
}

}  // namespace

std::vector<TensorRef> find_tunable_constants(const Model& model, const Entry& entry) {
  const std::vector<int> users = count_buffer_users(model);
  std::set<TensorRef> tunable;
  for (const ConstantUse& use : needed_constant_uses(model, entry)) {
    const Tensor& tensor = model.subgraphs[use.subgraph].tensors[use.tensor];
    if (use.is_parameter && !tensor.sparsity && (use.is_bias || users[tensor.buffer] == 1))
      tunable.insert(use.stored());
  }
  return {tunable.begin(), tunable.end()};
}

GridDescent::GridDescent(const Model& source, const Planned& planned, std::span<const NodeId> gradients,
                         Session& session)
    : session_(session) {
  const std::map<TensorRef, int> originals = find_float_originals(source, planned.model);
  std::map<TensorRef, ConstantUse> uses;
  for (const ConstantUse& use : needed_constant_uses(planned.model, planned.entry)) {
    if (use.is_parameter) uses.emplace(use.stored(), use);
  }
  for (const Parameter& parameter : planned.forward.parameters) {
    std::vector<float> original;
    if (const auto found = originals.find(parameter.tensor); found != originals.end()) {
      const Subgraph& subgraph = source.subgraphs[parameter.tensor.subgraph];
      original = dense_reals(source, subgraph, subgraph.tensors[found->second]);
    }
    const GridStart start = start_on_grid(planned.model, uses.at(parameter.tensor), original);
    const std::vector<float> blank(start.values.size());
    Tuned tuned{parameter.variable, gradients[tuned_.size()], blank, blank, blank};
    from_file_layout(parameter, start.values, session.write(parameter.variable));
    from_file_layout(parameter, start.steps, tuned.steps);
    tuned_.push_back(std::move(tuned));
    moves_.resize(std::max(moves_.size(), blank.size()));
  }
}

void GridDescent::update(double rate) {
  // Close to the float model the gradients are tiny, and the usual epsilon would outweigh them.
  const kernels::UpdateStep step = kernels::at_step({.learning_rate = rate, .epsilon = 1e-12}, ++updates_);
  for (Tuned& tuned : tuned_) {
    const Index count = std::ssize(tuned.steps);
    const float *gradient = session_.read(tuned.gradient).data(), *steps = tuned.steps.data();
    float *values = session_.write(tuned.variable).data(), *moves = moves_.data();
    std::fill_n(moves, count, 0.0F);
    kernels::update(step, &gradient, 1, 0, count, moves, tuned.first_moment.data(), tuned.second_moment.data());
    for (Index i = 0; i < count; ++i) values[i] += moves[i] * steps[i];
  }
}

}  // namespace circlet
