#include "edit/logit_ranges.h"

#include <algorithm>
#include <set>

#include "base/disjoint_sets.h"
#include "base/one_of.h"
#include "edit/operands.h"
#include "model/producers.h"
#include "ops/operator.h"

namespace circlet {
namespace {

// From the predictors up to what bounds their results.
std::set<int> logits_of(const Model& model, const ClassTrace& trace) {
  const Subgraph& subgraph = model.subgraphs[trace.subgraph];
  std::set<int> logits;
  for (const Predictor& predictor : trace.predictors) {
    if (predictor.bias_share > 0) logits.insert(subgraph.operators[predictor.op].outputs[0]);
  }
  for (const Operator& op : subgraph.operators) {
    if (is_one_of(model.type_of(op), {"EXP", "LOGISTIC", "LOG_SOFTMAX", "RELU6", "RELU_0_TO_1", "SOFTMAX", "TANH"}) ||
        std::ranges::none_of(op.inputs, [&](int input) { return logits.contains(input); })) {
      continue;
    }
    for (const int output : op.outputs) {
      if (trace.axes.contains(output)) logits.insert(output);
    }
  }
  return logits;
}

struct ScaleGroup {
  std::vector<int> tensors;
  bool is_held = false;
};

std::map<int, ScaleGroup> scale_groups(const Model& model, const Subgraph& subgraph) {
  DisjointSets tied(subgraph.tensors.size());
  std::set<int> held;
  for (const Operator& op : subgraph.operators) {
    if (op.outputs.empty() || op.outputs[0] < 0) continue;
    const QuantizationFacts& facts = quantization_facts(model, op);
    if (facts.layer || facts.pins_scales) held.insert(op.inputs.begin(), op.inputs.end());
    if (facts.fixed_output || facts.pins_scales) held.insert(op.outputs.begin(), op.outputs.end());
    if (!facts.needs_result_qparams()) continue;
    for (std::size_t position = 0; position < op.inputs.size(); ++position) {
      const bool is_tied = facts.tie ? facts.tie->inputs.contains(position) : position == 0;
      if (!is_tied || op.inputs[position] < 0) continue;
      for (const int output : op.outputs) {
        if (output >= 0) tied.join(op.inputs[position], output);
      }
    }
  }
  const std::vector<int> producers = find_producers(subgraph);
  std::map<int, ScaleGroup> groups;
  for (int tensor = 0; tensor < std::ssize(subgraph.tensors); ++tensor) {
    if (!qparams_of(subgraph.tensors[tensor])) continue;
    ScaleGroup& group = groups[tied.root_of(tensor)];
    group.tensors.push_back(tensor);
    group.is_held = group.is_held || held.contains(tensor) || producers[tensor] < 0;
  }
  return groups;
}

}  // namespace

void set_logit_ranges(Model& model, const ClassTrace& trace, kernels::Extremes wanted, kernels::Extremes needed,
                      bool keeps_old) {
  Subgraph& subgraph = model.subgraphs[trace.subgraph];
  const std::set<int> logits = logits_of(model, trace);
  const auto is_logit = [&](int tensor) { return logits.contains(tensor); };
  const auto is_mixed = [&](int tensor) { return is_logit(tensor) && trace.axes.at(tensor).period > trace.classes; };
  for (const auto& [root, group] : scale_groups(model, subgraph)) {
    if (group.is_held || std::ranges::none_of(group.tensors, is_logit)) continue;
    kernels::Extremes range = wanted;
    if (keeps_old || std::ranges::any_of(group.tensors, is_mixed)) {
      range = needed;
      bool suffices = true;
      for (const int tensor : group.tensors) {
        const kernels::Extremes span = qparams_of(subgraph.tensors[tensor])->span();
        suffices = suffices && span.low <= needed.low && span.high >= needed.high;
        range = {std::min(range.low, span.low), std::max(range.high, span.high)};
      }
      if (suffices) continue;
    }
    for (const int tensor : group.tensors) set_range(subgraph.tensors[tensor], range);
  }
}

}  // namespace circlet
