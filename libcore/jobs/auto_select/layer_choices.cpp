#include "jobs/auto_select/layer_choices.h"

#include <algorithm>
#include <tuple>

#include "select/split_constants.h"

namespace circlet {
namespace {

// Each trained operand, by subgraph, operator and position, with the first of its trained units unless all train.
using Operands = std::map<std::tuple<int, int, int>, std::optional<Index>>;

Operands operands_of(std::span<const ConstantUse> uses) {
  Operands operands;
  for (const ConstantUse& use : uses) {
    operands[{use.subgraph, use.op, use.position}] =
        use.trained_units ? std::optional(use.trained_units->first) : std::nullopt;
  }
  return operands;
}

class ChoiceFinder {
 public:
  ChoiceFinder(const Model& model, const Training& training, const Selection& selection)
      : model_(model),
        training_(training),
        graph_(training.compiled.program.graph),
        selection_(selection),
        uses_(needed_constant_uses(model, training_.entry)),
        allowed_(operands_of(training_.selected)) {}

  LayerChoices choices_of(int op) const {
    LayerChoices layer{op};
    std::set<Operands> seen;
    const auto offer = [&](std::vector<std::string> selectors, Index saved_bytes) {
      const std::optional<Operands> operands = operands_if_allowed(selectors);
      if (!operands || !seen.insert(*operands).second) return false;
      layer.choices.push_back({std::move(selectors), saved_bytes});
      return true;
    };
    const auto at_train_rank = [&](TrainRank train_rank) {
      return std::vector{fmt::format("{}={}", op, to_string(train_rank))};
    };
    const Index saved_bytes = input_bytes(op);
    const std::vector<std::string> whole = whole_selectors(op);
    offer(at_train_rank(TrainRank::Bias), 0);
    const bool has_upper = offer(at_train_rank(TrainRank::Upper), saved_bytes);
    const bool has_lower = offer(at_train_rank(TrainRank::Lower), saved_bytes);
    const bool has_whole = offer(whole, saved_bytes);
    layer.ends_with_both_halves = has_upper && has_lower && has_whole && whole == std::vector{std::to_string(op)};
    return layer;
  }

 private:
  std::optional<Operands> operands_if_allowed(const std::vector<std::string>& selectors) const {
    if (selectors.empty()) return std::nullopt;
    Operands operands;
    try {
      operands =
          operands_of(select_uses(model_, training_.entry.subgraph, uses_, with_selectors(selection_, selectors)));
    } catch (const Error&) {
      return std::nullopt;  // the operator has no such train rank, or all of it is frozen
    }
    for (const auto& [operand, first_unit] : operands) {
      const auto found = allowed_.find(operand);
      if (found == allowed_.end() || (found->second && found->second != first_unit)) return std::nullopt;
    }
    return operands;
  }

  // The operator's index, and names for the constants that it would miss, or in its place if it would take too many.
  std::vector<std::string> whole_selectors(int op) const {
    std::vector<std::string> selectors{std::to_string(op)};
    const bool by_index = operands_if_allowed(selectors).has_value();
    if (!by_index) selectors.clear();
    for (const ConstantUse& use : training_.selected) {
      if (use.entry_op != op || use.trained_units || (by_index && use.is_parameter)) continue;
      selectors.push_back(model_.subgraphs[use.subgraph].tensors[use.tensor].name);
    }
    return selectors;
  }

  Index input_bytes(int op) const {
    Index bytes = 0;
    for (const LoweredOperator& lowered : training_.forward.operators) {
      if (lowered.subgraph != training_.entry.subgraph || lowered.op != op) continue;
      for (const NodeId input : lowered.inputs) {
        if (input == no_node || !graph_[input].per_sample()) continue;
        bytes += graph_[input].count() * bytes_of(graph_[input].element);
      }
    }
    return bytes;
  }

  const Model& model_;
  const Training& training_;
  const Graph& graph_;
  const Selection& selection_;
  std::vector<ConstantUse> uses_;
  Operands allowed_;
};

}  // namespace

std::vector<LayerChoices> find_layer_choices(const Model& model, const Training& training, const Selection& allowed) {
  const ChoiceFinder finder(model, training, allowed);
  std::vector<LayerChoices> layers;
  for (const auto& [op, parameters] : parameters_by_operator(training)) layers.push_back(finder.choices_of(op));
  return layers;
}

Selection with_selectors(Selection selection, std::vector<std::string> selectors) {
  selection.train = std::move(selectors);
  selection.train_last.reset();
  selection.train_config.reset();
  return selection;
}

std::map<int, std::set<std::size_t>> parameters_by_operator(const Training& training) {
  std::map<TensorRef, std::size_t> indices;
  for (std::size_t i = 0; i < training.forward.parameters.size(); ++i)
    indices[training.forward.parameters[i].tensor] = i;
  std::map<int, std::set<std::size_t>> parameters;
  for (const ConstantUse& use : training.selected) {
    const auto found = indices.find(tensor_after_split(training.model, use));
    if (found != indices.end()) parameters[use.entry_op].insert(found->second);
  }
  return parameters;
}

}  // namespace circlet
