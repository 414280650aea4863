#include "jobs/inspect/describe_backward.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "backends/cpu/cpu_backend.h"
#include "compile/training_graph.h"
#include "graph/primitive.h"
#include "jobs/session/add_objective.h"
#include "jobs/session/chosen_losses.h"
#include "jobs/session/prepare.h"
#include "jobs/train/headed_model.h"
#include "passes/fuse_formulas.h"
#include "primitives/movement.h"

namespace circlet {
namespace {

constexpr GradientStop::Reason first_trained{"first-trained", "nothing before this operator trains"};
constexpr GradientStop::Reason frozen{"frozen", "the parameter is frozen"};
constexpr GradientStop::Reason no_gradient{"no-gradient", "the operator has no gradient for it"};

using OperatorId = std::pair<int, int>;  // subgraph and index

std::vector<bool> find_dependents_of_parameters(const Forward& forward) {
  std::vector<bool> depends(forward.graph.size());
  for (const Parameter& parameter : forward.parameters) depends[parameter.variable] = true;
  for (NodeId id = 0; id < forward.graph.size(); ++id) {
    for (const NodeId input : forward.graph[id].inputs) depends[id] = depends[id] || depends[input];
  }
  return depends;
}

std::vector<SplitConstant> find_splits(const Model& model, const Model& split) {
  std::vector<SplitConstant> splits;
  for (int s = 0; s < std::ssize(model.subgraphs); ++s) {
    const Subgraph& graph = model.subgraphs[s];
    const std::vector<int> sources = stored_sources(model, graph);
    for (int op = 0; op < std::ssize(graph.operators); ++op) {
      const std::vector<int>&before = graph.operators[op].inputs, &after = split.subgraphs[s].operators[op].inputs;
      for (int i = 0; i < std::ssize(before); ++i) {
        if (before[i] != after[i]) splits.push_back({{s, op, sources[before[i]]}, i, after[i]});
      }
    }
  }
  return splits;
}

class BackwardSurvey {
 public:
  BackwardSurvey(const Model& model, Prepared& prepared, const TrainSettings& settings, const Warn& warn)
      : model_(model),
        forward_(prepared.forward),
        entry_(prepared.entry.subgraph),
        after_parameter_(find_dependents_of_parameters(forward_)) {
    for (const Parameter& parameter : forward_.parameters) {
      if (parameter.units) units_[parameter.variable] = *parameter.units;
    }
    const Losses losses = add_objective(prepared, chosen_losses(settings.run, prepared.entry.outputs));
    blockers_ = find_gradient_stops(forward_.graph, seeds_of(losses.objective));
    gradients_ = add_backward(prepared.model, forward_, losses.objective, warn);
  }

  std::vector<BackwardOperator> operators() const {
    const std::vector<int> shares = count_shares();
    std::map<OperatorId, std::vector<BackwardOperator::Operand>> saved = find_saved();
    std::vector<BackwardOperator> all;
    std::set<OperatorId> listed;
    for (auto op = forward_.operators.rbegin(); op != forward_.operators.rend(); ++op) {
      if (!passes_gradient(*op) || !listed.emplace(op->subgraph, op->op).second) continue;
      BackwardOperator backward{op->subgraph, op->op, gradients_of(*op, shares),
                                std::move(saved[{op->subgraph, op->op}])};
      if (!backward.gradients.empty()) all.push_back(std::move(backward));
    }
    return all;
  }

  std::vector<GradientStop> stops() const {
    using Use = std::tuple<int, int, int>;  // subgraph, operator and position
    std::set<Use> parameters, listed;
    for (const ConstantUse& use : find_constant_uses(model_, entry_)) {
      if (use.is_parameter) parameters.emplace(use.subgraph, use.op, use.position);
    }
    std::vector<GradientStop> all;
    for (auto op = forward_.operators.rbegin(); op != forward_.operators.rend(); ++op) {
      for (int position = 0; position < std::ssize(op->inputs); ++position) {
        const Use use{op->subgraph, op->op, position};
        // A loop's body is judged by its last turn: the first one starts from state that has no gradient.
        if (!listed.insert(use).second) continue;
        if (const auto* reason = why_no_gradient(*op, op->inputs[position], parameters.contains(use))) {
          all.push_back({{op->subgraph, op->op, in_file(*op).inputs[position]}, *reason});
        }
      }
    }
    return all;
  }

 private:
  const Operator& in_file(const LoweredOperator& op) const { return model_.subgraphs[op.subgraph].operators[op.op]; }
  bool has_gradient(NodeId id) const { return id != no_node && gradients_[id] != no_node; }
  bool passes_gradient(const LoweredOperator& op) const {
    return std::ranges::any_of(op.outputs, [&](NodeId id) { return has_gradient(id); });
  }
  NodeId storage_of(NodeId id) const { return behind_reshapes(forward_.graph.value(id)).id; }

  // A variable may be kept in another layout than its tensor, and may hold only some of its units.
  Shape shape_in_file(NodeId id, TensorRef tensor) const {
    if (!forward_.graph[id].primitive->traits.is_variable) return forward_.graph[id].shape;
    Shape shape = model_.subgraphs[tensor.subgraph].tensors[tensor.tensor].shape;
    if (const auto found = units_.find(id); found != units_.end()) shape[found->second.axis] = found->second.count;
    return shape;
  }

  // How many operators give each node a share of its gradient.
  std::vector<int> count_shares() const {
    std::vector<int> shares(gradients_.size());
    for (const LoweredOperator& op : forward_.operators) {
      if (!passes_gradient(op)) continue;
      for (const NodeId input : op.inputs) {
        if (has_gradient(input) && std::ranges::count(op.outputs, input) == 0) ++shares[input];
      }
    }
    return shares;
  }

  std::vector<BackwardOperator::Operand> gradients_of(const LoweredOperator& op, const std::vector<int>& shares) const {
    std::vector<BackwardOperator::Operand> gradients;
    for (std::size_t position = 0; position < op.inputs.size(); ++position) {
      const NodeId input = op.inputs[position];
      if (!has_gradient(input)) continue;
      const Node& node = forward_.graph[input];
      const int tensor = in_file(op).inputs[position];
      const TensorClass kind = !node.per_sample()  ? TensorClass::Gradient
                               : shares[input] > 1 ? TensorClass::DisposableBackprop
                                                   : TensorClass::Backprop;
      gradients.push_back({tensor, shape_in_file(input, {op.subgraph, tensor}), kind});
    }
    return gradients;
  }

  // The forward nodes that each operator's backward nodes read, if a parameter's gradient needs them.
  std::map<OperatorId, std::set<NodeId>> find_backward_reads() const {
    std::vector<NodeId> roots;
    roots.reserve(forward_.parameters.size());
    for (const Parameter& parameter : forward_.parameters) roots.push_back(gradients_[parameter.variable]);
    const std::vector<int> readers = count_readers(forward_.graph, roots);
    std::map<OperatorId, std::set<NodeId>> reads;
    for (auto id = static_cast<NodeId>(gradients_.size()); id < forward_.graph.size(); ++id) {
      const Node& node = forward_.graph[id];
      for (const NodeId input : node.inputs) {
        if (readers[id] == 0 || input >= std::ssize(after_parameter_)) continue;
        reads[{node.place.subgraph, node.place.op}].insert(storage_of(input));
      }
    }
    return reads;
  }

  // For each operator, its operands and results by the nodes that store them, over all turns of a loop.
  std::map<OperatorId, std::map<NodeId, BackwardOperator::Operand>> find_operands() const {
    std::map<OperatorId, std::map<NodeId, BackwardOperator::Operand>> operands;
    for (const LoweredOperator& op : forward_.operators) {
      const auto add = [&](const std::vector<NodeId>& nodes, const std::vector<int>& tensors) {
        for (std::size_t i = 0; i < nodes.size(); ++i) {
          if (nodes[i] == no_node) continue;
          const Node& node = forward_.graph[nodes[i]];
          const TensorClass kind = node.per_sample()            ? TensorClass::Activation
                                   : after_parameter_[nodes[i]] ? TensorClass::Trainable
                                                                : TensorClass::Frozen;
          const Shape shape = shape_in_file(nodes[i], {op.subgraph, tensors[i]});
          operands[{op.subgraph, op.op}].emplace(storage_of(nodes[i]),
                                                 BackwardOperator::Operand{tensors[i], shape, kind});
        }
      };
      add(op.inputs, in_file(op).inputs);
      add(op.outputs, in_file(op).outputs);
    }
    return operands;
  }

  std::map<OperatorId, std::vector<BackwardOperator::Operand>> find_saved() const {
    auto operands = find_operands();
    std::map<OperatorId, std::vector<BackwardOperator::Operand>> saved;
    for (const auto& [op, nodes] : find_backward_reads()) {
      const std::map<NodeId, BackwardOperator::Operand>& known = operands[op];
      std::map<std::pair<int, Shape>, BackwardOperator::Operand> alike;
      for (NodeId id : nodes) {
        // A repacked weight stands for the tensor that it was made from.
        while (!known.contains(id) && !forward_.graph[id].per_sample() && !forward_.graph[id].inputs.empty()) {
          id = forward_.graph[id].inputs[0];
        }
        const Node& node = forward_.graph[id];
        if (!known.contains(id) && !node.per_sample()) continue;
        const auto value =
            known.contains(id) ? known.at(id) : BackwardOperator::Operand{-1, node.shape, TensorClass::LayerScope};
        const auto [entry, is_new] = alike.try_emplace({value.tensor, value.shape}, value);
        if (!is_new && node.per_sample()) ++entry->second.copies;
      }
      for (const auto& entry : alike) saved[op].push_back(entry.second);
    }
    return saved;
  }

  // Null where the operand gets a gradient, or the gradient has stopped elsewhere.
  const GradientStop::Reason* why_no_gradient(const LoweredOperator& op, NodeId input, bool is_parameter) const {
    if (input == no_node || forward_.graph[input].element != Element::Real) return nullptr;
    if (after_parameter_[input]) {
      if (blockers_[input] == no_node || (passes_gradient(op) && has_gradient(input))) return nullptr;
      const Place& blocker = forward_.graph[blockers_[input]].place;
      return blocker.subgraph == op.subgraph && blocker.op == op.op ? &no_gradient : nullptr;
    }
    if (!passes_gradient(op)) return nullptr;
    if (forward_.graph[input].per_sample()) return &first_trained;
    return is_parameter ? &frozen : nullptr;
  }

  const Model& model_;
  Forward& forward_;
  int entry_;
  std::vector<bool> after_parameter_;  // for each node of the model itself, whether a trained value reaches it
  std::map<NodeId, UnitRange> units_;  // of the variables that hold a part of a tensor
  std::vector<NodeId> blockers_;
  std::vector<NodeId> gradients_;
};

// On a copy of the graph: the survey speaks of the file's operators, several of which may be one node here.
std::vector<ListedNode> nodes_of_step(Prepared prepared, const TrainSettings& settings) {
  Forward& forward = prepared.forward;
  const Losses losses = add_objective(prepared, chosen_losses(settings.run, prepared.entry.outputs));
  fuse_formulas(forward.graph, cpu::plan_target());
  add_updates(forward, add_backward(prepared.model, forward, losses.objective, ignore_warning), settings.optimizer,
              settings.clip_norm);
  return list_nodes(make_program(std::move(forward.graph), cpu::plan_target()));
}

}  // namespace

BackwardPass describe_backward(const Model& given, const TrainSettings& settings, const Warn& warn, bool lists_nodes) {
  const Model model = headed_model(given, settings, warn);
  Prepared prepared = prepare(model, settings.run, &settings.selection, warn);
  std::vector<ListedNode> nodes = lists_nodes ? nodes_of_step(prepared, settings) : std::vector<ListedNode>{};
  const BackwardSurvey survey(model, prepared, settings, warn);
  BackwardPass pass{survey.operators(), find_splits(model, prepared.model), survey.stops()};
  pass.nodes = std::move(nodes);
  return pass;
}

}  // namespace circlet
