#include "quantize/simulate/free_scales.h"

#include <map>

#include "base/disjoint_sets.h"
#include "model/calls.h"
#include "ops/operator.h"
#include "quantize/simulate/dropped_clamp.h"
#include "quantize/simulate/layer_biases.h"
#include "select/split_constants.h"

namespace circlet {
namespace {

// INT8 and UINT8 can span the same numbers, with zero points 128 apart.
bool span_alike(const Tensor& a, const Tensor& b) {
  const std::optional<QuantParams> first = qparams_of(a), second = qparams_of(b);
  return first && second && first->scale == second->scale && first->steps().least == second->steps().least &&
         first->steps().most == second->steps().most;
}

// Joins tied tensors into groups, and pins each group that something holds to its scale.
class ScaleSurvey {
 public:
  ScaleSurvey(const Model& model, const Entry& entry, std::span<const TensorRef> trained)
      : model_(model),
        subgraph_(model.subgraphs[entry.subgraph]),
        sources_(trained_sources(model, subgraph_)),
        reads_(count_reads(model, subgraph_)),
        facts_(subgraph_.tensors.size()),
        tied_(subgraph_.tensors.size()) {
    bool callee_trains = false;
    for (const TensorRef& ref : trained) {
      (ref.subgraph == entry.subgraph ? facts_[ref.tensor].follows_training : callee_trains) = true;
    }
    const std::vector<bool> runs = operators_to_run(model, entry);
    for (std::size_t index = 0; index < runs.size(); ++index) {
      const Operator& op = subgraph_.operators[index];
      const auto follows = [&](int input) { return input >= 0 && facts_[input].follows_training; };
      const bool changes = std::ranges::any_of(op.inputs, follows) || (callee_trains && !calls_of(op).empty());
      survey(op, runs[index] && changes);
    }
  }

  FreeScales result(int subgraph) {
    const auto count = static_cast<int>(facts_.size());
    std::map<int, std::vector<int>> groups;
    for (int tensor = 0; tensor < count; ++tensor) {
      if (subgraph_.tensors[tensor].has_scales()) groups[tied_.root_of(tensor)].push_back(tensor);
    }
    FreeScales scales{subgraph, {}, std::vector(count, FreeScales::fixed), std::vector<bool>(count)};
    for (const auto& [root, tensors] : groups) {
      if (any(tensors, &Facts::is_pinned)) continue;
      const auto is_activation = [&](int tensor) {
        const Tensor& declared = subgraph_.tensors[tensor];
        return facts_[tensor].is_computed && qparams_of(declared) && is_coarse(declared);
      };
      if (std::ranges::all_of(tensors, is_activation)) {
        for (const int tensor : tensors) scales.range_by_tensor[tensor] = static_cast<int>(scales.ranges.size());
        scales.ranges.push_back(range_of(tensors));
      } else if (tensors.size() == 1) {
        scales.is_free_constant[root] = !subgraph_.tensors[root].sparsity;
      }
    }
    return scales;
  }

 private:
  struct Facts {
    bool follows_training = false;
    bool is_computed = false;
    bool is_pinned = false;
    bool lacks_activation = false;  // its operator could have one fused
    bool is_hidden = false;         // read on the way to further layers, and not just to the outputs
  };

  void survey(const Operator& op, bool follows_training) {
    if (op.outputs.empty() || op.outputs[0] < 0) return pin_all(op.inputs);
    const QuantizationFacts& declared = quantization_facts(model_, op);
    const Tensor& result = subgraph_.tensors[op.outputs[0]];
    const Tie* tie = declared.tie_into(result.type);
    if (relies_on_scales(op)) {
      pin_all(op.inputs);
      pin_all(op.outputs);
    } else if (tie != nullptr) {
      tie_operands(op, *tie);
    } else if ((declared.recoding == Recoding::Quantize || declared.may_skip_rescaling) && has_input(op, 0) &&
               span_alike(subgraph_.tensors[op.inputs[0]], result)) {
      tied_.join(op.inputs[0], op.outputs[0]);
    } else if (!follows_training || decodes_constant(op, sources_) || declared.fixed_output) {
      pin_all(op.outputs);
    }
    for (const int output : op.outputs) {
      if (output < 0) continue;
      facts_[output].follows_training = follows_training;
      facts_[output].is_computed = true;
      facts_[output].lacks_activation = may_have_dropped_clamp(model_, op);
    }
    if (tie != nullptr || declared.changes_precision() || declared.gives_probabilities) return;
    for (const int input : op.inputs) {
      if (input >= 0) facts_[input].is_hidden = true;
    }
  }

  // Something that circlet does not rewrite depends on the scales: a state, a callee, a bias, or a kernel's limits.
  bool relies_on_scales(const Operator& op) const {
    const OperatorDefinition* definition = find_operator(model_, op);
    const auto is_state = [&](int input) { return input >= 0 && subgraph_.tensors[input].is_variable; };
    if (definition == nullptr || definition->quantization.pins_scales || !calls_of(op).empty() ||
        std::ranges::any_of(op.inputs, is_state) || subgraph_.tensors[op.outputs[0]].type == TensorType::Bool) {
      return true;
    }
    const std::optional<WeightedLayer>& layer = definition->quantization.layer;
    if (!layer || !layer->has_bias(op)) return false;
    const Tensor& bias = subgraph_.tensors[op.inputs[layer->bias]];
    const bool can_rescale =
        as_biased_layer(model_, subgraph_, op) && !model_.data_of(bias).empty() && reads_[op.inputs[layer->bias]] == 1;
    return is_integer(bias.type) && !can_rescale;
  }

  void tie_operands(const Operator& op, const Tie& tie) {
    const auto tie_to_first = [&](int tensor) {
      if (tensor < 0 || subgraph_.tensors[tensor].type != subgraph_.tensors[op.outputs[0]].type) return;
      if (span_alike(subgraph_.tensors[tensor], subgraph_.tensors[op.outputs[0]]))
        return tied_.join(tensor, op.outputs[0]);
      pin_all({tensor, op.outputs[0]});
    };
    for (std::size_t position = 0; position < op.inputs.size(); ++position) {
      if (tie.inputs.contains(position)) tie_to_first(op.inputs[position]);
    }
    std::ranges::for_each(op.outputs, tie_to_first);
  }

  FreeRange range_of(const std::vector<int>& tensors) const {
    FreeRange range{tensors, *qparams_of(subgraph_.tensors[tensors[0]])};
    range.is_hidden = any(tensors, &Facts::is_hidden);
    if (range.is_hidden && any(tensors, &Facts::lacks_activation)) range.bounds = dropped_clamp(range.initial);
    return range;
  }

  static bool has_input(const Operator& op, int position) {
    return position < std::ssize(op.inputs) && op.inputs[position] >= 0;
  }
  bool any(const std::vector<int>& tensors, bool Facts::* fact) const {
    return std::ranges::any_of(tensors, [&](int tensor) { return facts_[tensor].*fact; });
  }
  void pin_all(const std::vector<int>& tensors) {
    for (const int tensor : tensors) {
      if (tensor >= 0) facts_[tensor].is_pinned = true;
    }
  }

  const Model& model_;
  const Subgraph& subgraph_;
  std::vector<int> sources_, reads_;
  std::vector<Facts> facts_;
  DisjointSets tied_;
};

}  // namespace

FreeScales find_free_scales(const Model& model, const Entry& entry, std::span<const TensorRef> trained) {
  if (trained.empty() || std::ranges::none_of(model.subgraphs[entry.subgraph].tensors, &Tensor::has_scales)) return {};
  return ScaleSurvey(model, entry, trained).result(entry.subgraph);
}

}  // namespace circlet
