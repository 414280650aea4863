#include "select/parameters.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>

#include "base/limits.h"
#include "base/one_of.h"
#include "model/calls.h"
#include "model/state_map.h"
#include "ops/operator.h"
#include "select/folded_weights.h"
#include "select/front_end.h"

namespace circlet {
namespace {

bool is_vector(const Shape& shape) {
  return std::ranges::count_if(shape, [](Index size) { return size > 1; }) == 1;
}

bool is_bias(std::string_view type, const OperatorDefinition& definition, const Operator& op, int position) {
  // LSTM's basic kernel has operands of its own: the input, the last output, weights, a bias and the cell state.
  if (type == "LSTM" && op.inputs.size() == 5) return position == 3;
  return definition.biases.contains(position);
}

// What is known of a tensor where the rule meets it.
struct Facts {
  bool depends_on_parameter = false;
  int argument_use = -1;          // the use by which a caller passed in this constant
  int variable = StateMap::none;  // the resource variable that it was read from, and perhaps rearranged
};

// Walks the entry subgraph, and a subgraph for each call of it.
class UseFinder {
 public:
  UseFinder(const Model& model, ParameterRule rule)
      : model_(model), state_(model), rule_(rule), visited_(model.subgraphs.size()) {}

  std::vector<ConstantUse> find(int entry) && {
    entry_ = entry;
    walk(entry, std::vector<Facts>(model_.subgraphs[entry].tensors.size()), -1, 0);
    return std::move(uses_);
  }

 private:
  // Returns whether the subgraph has a parameter.
  bool walk(int index, std::vector<Facts> facts, int caller, int depth) {
    const Subgraph& subgraph = model_.subgraphs[index];
    const std::vector<int> sources = trained_sources(model_, subgraph);
    const bool is_current = rule_ == ParameterRule::Current;
    if (is_current && !visited_[index]) folded_[index] = find_folded_weights(model_, subgraph);
    visited_[index] = true;
    const FoldedWeights& folded = folded_[index];
    const std::vector<bool> front_end =
        is_current && depth == 0 ? find_front_end(model_, subgraph) : std::vector<bool>(subgraph.operators.size());
    bool has_parameter = false;
    for (int k = 0; k < std::ssize(subgraph.operators); ++k) {
      const Operator& op = subgraph.operators[k];
      // What a CALL_ONCE assigns is either a first state, which never trains, or found where it is read.
      if (decodes_constant(op, sources) || model_.type_of(op) == "CALL_ONCE") continue;
      const int entry_op = caller >= 0 ? caller : k;
      const bool follows =
          std::ranges::any_of(op.inputs, [&](int t) { return t >= 0 && facts[t].depends_on_parameter; });
      const OperatorDefinition* definition = find_operator(model_, op);
      std::vector<Facts> operands(op.inputs.size());
      bool trains = false;
      for (int position = 0; position < std::ssize(op.inputs); ++position) {
        const int tensor = op.inputs[position];
        if (tensor < 0) continue;
        Facts& operand = operands[position] = facts[tensor];
        if (is_real_constant(model_, subgraph.tensors[sources[tensor]])) {
          const auto [use, is_new] = use_numbers_.try_emplace({index, k, position}, static_cast<int>(uses_.size()));
          operand.argument_use = use->second;
          if (is_new) uses_.push_back({index, k, position, sources[tensor], entry_op});
        }
        if (operand.variable != StateMap::none && definition != nullptr && definition->parameters.contains(position)) {
          operand.argument_use = use_in_variable(operand.variable, entry_op);
        }
        if (operand.argument_use < 0 || definition == nullptr || front_end[k]) continue;
        const auto role = follows ? folded.find({k, position}) : folded.end();
        const bool is_folded = role != folded.end();
        const bool fits = !definition->only_vector_parameters || (follows && is_vector(subgraph.tensors[tensor].shape));
        if (!is_folded && !(fits && definition->parameters.contains(position))) continue;
        ConstantUse& use = uses_[operand.argument_use];
        trains = use.is_parameter = true;
        use.is_bias =
            is_folded ? role->second != FoldedWeight::Scale : is_bias(model_.type_of(op), *definition, op, position);
        use.units_axis = operand.variable == StateMap::none ? definition->units_axis : -1;
      }
      for (const SubgraphCall& call : calls_of(op)) trains = enter(call, operands, entry_op, depth + 1) || trains;
      for (const int output : op.outputs) {
        if (output >= 0) facts[output].depends_on_parameter = follows || trains;
      }
      if (!op.inputs.empty() && !op.outputs.empty() && op.outputs[0] >= 0) {
        facts[op.outputs[0]].variable = variable_behind(index, op, operands[0]);
      }
      has_parameter = has_parameter || trains;
    }
    return has_parameter;
  }

  // Converters cannot fold a change of layout into weights that a variable holds.
  int variable_behind(int subgraph, const Operator& op, const Facts& first_operand) const {
    const std::string& type = model_.type_of(op);
    if (type == "READ_VARIABLE") return state_.variable_of(subgraph, op.inputs[0]);
    return is_one_of(type, {"TRANSPOSE", "RESHAPE", "EXPAND_DIMS", "SQUEEZE"}) ? first_operand.variable
                                                                               : StateMap::none;
  }

  // The assignment of the float constant that a variable keeps for good, or -1. It is one use for all readers.
  int use_in_variable(int variable, int entry_op) {
    const auto [known, is_new] = variable_uses_.try_emplace(variable, -1);
    const std::optional<StateMap::Access> assigned = is_new ? state_.fixed_value(entry_, variable) : std::nullopt;
    if (!assigned) return known->second;
    const Subgraph& initializer = model_.subgraphs[assigned->subgraph];
    const int source = stored_sources(model_, initializer)[assigned->tensor];
    const Tensor& stored = initializer.tensors[source];
    if (!is_real_constant(model_, stored) || !is_float(stored.type)) return -1;
    uses_.push_back({assigned->subgraph, assigned->op, 1, source, entry_op});
    return known->second = static_cast<int>(uses_.size()) - 1;
  }

  bool enter(const SubgraphCall& call, std::span<const Facts> operands, int entry_op, int depth) {
    if (call.subgraph < 0 || call.subgraph >= std::ssize(visited_) || depth > limits::subgraph_nesting) return false;
    const Subgraph& callee = model_.subgraphs[call.subgraph];
    // Each call brings its own constants. Past this much, the model could not be unrolled anyway.
    if (visited_[call.subgraph]) walked_again_ += 1 + std::ssize(callee.operators) + std::ssize(callee.tensors) / 4;
    if (visited_[call.subgraph] && walked_again_ > 2 * Index{limits::unrolled_operators}) return false;
    std::vector<Facts> facts(callee.tensors.size());
    for (std::size_t i = 0; i < callee.inputs.size() && call.first_argument + i < operands.size(); ++i) {
      // What a loop hands to its next turn is a result, whatever it started as.
      const bool changes = call.loops && (i >= callee.outputs.size() || callee.outputs[i] != callee.inputs[i]);
      const bool is_real = is_float(callee.tensors[callee.inputs[i]].type);
      facts[callee.inputs[i]] = changes ? Facts{is_real} : operands[call.first_argument + i];
    }
    return walk(static_cast<int>(call.subgraph), std::move(facts), entry_op, depth);
  }

  const Model& model_;
  StateMap state_;
  int entry_ = 0;
  std::map<int, int> variable_uses_;
  ParameterRule rule_;
  std::vector<bool> visited_;
  std::map<int, FoldedWeights> folded_;  // by subgraph
  std::vector<ConstantUse> uses_;
  std::map<std::array<int, 3>, int> use_numbers_;  // by subgraph, operator and position
  Index walked_again_ = 0;
};

std::vector<int> sources_through(bool (*passes)(const QuantizationFacts&), const Model& model,
                                 const Subgraph& subgraph) {
  std::vector<int> sources(subgraph.tensors.size());
  std::iota(sources.begin(), sources.end(), 0);
  for (const Operator& op : subgraph.operators) {
    if (!passes(quantization_facts(model, op)) || op.inputs.size() != 1 || op.outputs.size() != 1) continue;
    if (op.inputs[0] < 0 || op.outputs[0] < 0) continue;
    const int source = sources[op.inputs[0]];
    if (is_real_constant(model, subgraph.tensors[source])) sources[op.outputs[0]] = source;
  }
  return sources;
}

}  // namespace

bool is_real_constant(const Model& model, const Tensor& tensor) {
  return (is_float(tensor.type) || tensor.has_scales()) && !tensor.is_variable && !model.data_of(tensor).empty();
}

const Tensor* layer_weights(const Model& model, const Subgraph& subgraph, std::span<const int> sources,
                            const Operator& op) {
  const OperatorDefinition* definition = find_operator(model, op);
  if (definition == nullptr || definition->only_vector_parameters) return nullptr;
  for (std::size_t position = 0; position < op.inputs.size(); ++position) {
    if (op.inputs[position] < 0 || !definition->parameters.contains(position)) continue;
    const Tensor& stored = subgraph.tensors[sources[op.inputs[position]]];
    if (is_real_constant(model, stored)) return &stored;
  }
  return nullptr;
}

std::vector<int> stored_sources(const Model& model, const Subgraph& subgraph) {
  return sources_through([](const QuantizationFacts& facts) { return facts.decodes(); }, model, subgraph);
}

std::vector<int> trained_sources(const Model& model, const Subgraph& subgraph) {
  const auto decodes_or_rounds = [](const QuantizationFacts& facts) {
    return facts.decodes() || facts.recoding == Recoding::Quantize || facts.recoding == Recoding::FakeQuantize;
  };
  return sources_through(decodes_or_rounds, model, subgraph);
}

bool decodes_constant(const Operator& op, std::span<const int> sources) {
  return op.outputs.size() == 1 && op.outputs[0] >= 0 && sources[op.outputs[0]] != op.outputs[0];
}

std::vector<ConstantUse> find_constant_uses(const Model& model, int entry_subgraph, ParameterRule rule) {
  return UseFinder(model, rule).find(entry_subgraph);
}

std::vector<ConstantUse> needed_constant_uses(const Model& model, const Entry& entry, ParameterRule rule) {
  std::vector<ConstantUse> uses = find_constant_uses(model, entry.subgraph, rule);
  const std::vector<bool> needed = operators_to_run(model, entry);
  std::erase_if(uses, [&](const ConstantUse& use) { return !needed[use.entry_op]; });
  return uses;
}

}  // namespace circlet
