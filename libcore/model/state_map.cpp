#include "model/state_map.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <variant>

#include "base/disjoint_sets.h"
#include "base/limits.h"
#include "model/calls.h"

namespace circlet {
namespace {

using TensorKey = std::pair<int, int>;  // subgraph and tensor

bool is_call_once(const Operator& op) { return op.options.table == "CallOnceOptions"; }

std::optional<StateMap::Access> as_access(const Model& model, int subgraph, const Operator& op) {
  const bool assigns = model.type_of(op) == "ASSIGN_VARIABLE";
  if (!assigns && model.type_of(op) != "READ_VARIABLE") return std::nullopt;
  if (op.inputs.size() != (assigns ? 2 : 1) || op.outputs.size() != (assigns ? 0 : 1)) return std::nullopt;
  const int tensor = assigns ? op.inputs[1] : op.outputs[0];
  if (op.inputs[0] < 0 || tensor < 0) return std::nullopt;
  return StateMap::Access{.subgraph = subgraph, .tensor = tensor, .assigns = assigns};
}

std::vector<SubgraphCall> sound_calls_of(const Model& model, const Operator& op) {
  std::vector<SubgraphCall> calls = calls_of(op);
  std::erase_if(calls, [&](const SubgraphCall& call) {
    return call.subgraph < 0 || call.subgraph >= std::ssize(model.subgraphs);
  });
  return calls;
}

// Finds the pairs of tensors that may stand for the same resource variable.
class HandleLinker {
 public:
  explicit HandleLinker(const Model& model) : model_(model) {}

  std::vector<std::pair<TensorKey, TensorKey>> find() && {
    for (int subgraph = 0; subgraph < std::ssize(model_.subgraphs); ++subgraph) {
      for (const Operator& op : model_.subgraphs[subgraph].operators) visit(subgraph, op);
    }
    return std::move(links_);
  }

 private:
  void visit(int subgraph, const Operator& op) {
    if (model_.type_of(op) == "VAR_HANDLE" && op.outputs.size() == 1 && op.outputs[0] >= 0) {
      const TensorKey handle{subgraph, op.outputs[0]};
      links_.emplace_back(handle, by_name_.try_emplace(variable_name(op), handle).first->second);
    } else if (as_access(model_, subgraph, op)) {
      link_numbered({subgraph, op.inputs[0]});
    } else if (calls_of(op).empty()) {
      for (const int output : op.outputs) {
        if (!is_handle({subgraph, output})) continue;
        for (const int input : op.inputs) link({subgraph, input}, {subgraph, output});
      }
    }
    for (const SubgraphCall& call : sound_calls_of(model_, op)) {
      const auto index = static_cast<int>(call.subgraph);
      const Subgraph& callee = model_.subgraphs[index];
      const std::span<const int> operands = op.inputs;
      link_all(subgraph, operands.subspan(std::min<std::size_t>(call.first_argument, operands.size())), index,
               callee.inputs);
      link_all(subgraph, op.outputs, index, callee.outputs);
      if (call.loops) link_all(index, callee.inputs, index, callee.outputs);
    }
  }

  // Older converters number their variables with INT32 constants.
  void link_numbered(TensorKey handle) {
    const Bytes data = model_.data_of(tensor_at(handle));
    std::int32_t number = 0;
    if (data.size() != sizeof number) {
      links_.emplace_back(handle, handle);
      return;
    }
    std::memcpy(&number, data.data(), sizeof number);
    links_.emplace_back(handle, by_number_.try_emplace(number, handle).first->second);
  }

  void link_all(int first, std::span<const int> these, int second, std::span<const int> those) {
    for (std::size_t i = 0; i < std::min(these.size(), those.size()); ++i) link({first, these[i]}, {second, those[i]});
  }

  void link(TensorKey a, TensorKey b) {
    if (is_handle(a) && is_handle(b)) links_.emplace_back(a, b);
  }

  const Tensor& tensor_at(TensorKey key) const { return model_.subgraphs[key.first].tensors[key.second]; }
  bool is_handle(TensorKey key) const { return key.second >= 0 && tensor_at(key).type == TensorType::Resource; }

  const Model& model_;
  std::map<VariableName, TensorKey> by_name_;
  std::map<std::int32_t, TensorKey> by_number_;
  std::vector<std::pair<TensorKey, TensorKey>> links_;
};

void insert_all(std::set<int>& into, const std::set<int>& more) { into.insert(more.begin(), more.end()); }

}  // namespace

VariableName variable_name(const Operator& handle) {
  const auto text = [&](std::string_view field) {
    const std::string* found = std::get_if<std::string>(handle.options.find(field));
    return found != nullptr ? *found : std::string();
  };
  return {text("container"), text("shared_name")};
}

StateMap::StateMap(const Model& model) : model_(model), by_subgraph_(model.subgraphs.size()) {
  number_variables();
  if (empty()) return;
  std::vector<bool> seen(model.subgraphs.size());
  for (int subgraph = 0; subgraph < std::ssize(seen); ++subgraph) gather_effects(subgraph, 0, seen);
}

void StateMap::number_variables() {
  const auto number = [&](TensorKey key) {
    return variables_.try_emplace(key, static_cast<int>(variables_.size())).first->second;
  };
  for (int subgraph = 0; subgraph < std::ssize(model_.subgraphs); ++subgraph) {
    const std::vector<Tensor>& tensors = model_.subgraphs[subgraph].tensors;
    for (int tensor = 0; tensor < std::ssize(tensors); ++tensor) {
      if (tensors[tensor].is_variable) number({subgraph, tensor});
    }
  }
  const auto links = HandleLinker(model_).find();
  DisjointSets same(variables_.size() + 2 * links.size());
  for (const auto& [a, b] : links) {
    const int first = number(a);
    same.join(first, number(b));
  }
  for (auto& [key, variable] : variables_) variable = same.root_of(variable);
}

void StateMap::gather_effects(int subgraph, int depth, std::vector<bool>& seen) {
  if (seen[subgraph] || depth > limits::subgraph_nesting) return;
  seen[subgraph] = true;
  const std::vector<Operator>& operators = model_.subgraphs[subgraph].operators;
  for (int index = 0; index < std::ssize(operators); ++index) {
    const Operator& op = operators[index];
    for (const SubgraphCall& call : sound_calls_of(model_, op)) {
      gather_effects(static_cast<int>(call.subgraph), depth + 1, seen);
      if (is_call_once(op)) initializers_.insert(call.subgraph);
    }
    if (std::optional<Access> access = as_access(model_, subgraph, op)) {
      access->op = index;
      accesses_[variable_of(subgraph, op.inputs[0])].push_back(*access);
    }
    const Effects effects = effects_of(subgraph, op);
    insert_all(by_subgraph_[subgraph].reads, effects.reads);
    insert_all(by_subgraph_[subgraph].assigns, effects.assigns);
    insert_all(by_subgraph_[subgraph].initializes, effects.initializes);
  }
}

int StateMap::variable_of(int subgraph, int tensor) const {
  const auto found = variables_.find({subgraph, tensor});
  return found == variables_.end() ? none : found->second;
}

StateMap::Effects StateMap::effects_of(int subgraph, const Operator& op) const {
  Effects effects;
  if (empty()) return effects;
  if (const std::optional<Access> access = as_access(model_, subgraph, op)) {
    (access->assigns ? effects.assigns : effects.reads).insert(variable_of(subgraph, op.inputs[0]));
  }
  // An operator may write to a variable tensor that it takes as an input.
  for (const std::vector<int>* operands : {&op.inputs, &op.outputs}) {
    for (const int tensor : *operands) {
      if (tensor < 0 || !model_.subgraphs[subgraph].tensors[tensor].is_variable) continue;
      effects.assigns.insert(variable_of(subgraph, tensor));
      if (operands == &op.inputs) effects.reads.insert(variable_of(subgraph, tensor));
    }
  }
  for (const SubgraphCall& call : sound_calls_of(model_, op)) {
    const Effects& inner = by_subgraph_[call.subgraph];
    if (!is_call_once(op)) insert_all(effects.reads, inner.reads);
    insert_all(is_call_once(op) ? effects.initializes : effects.assigns, inner.assigns);
    insert_all(effects.initializes, inner.initializes);
  }
  return effects;
}

std::optional<StateMap::Access> StateMap::fixed_value(int entry, int variable) const {
  if (changes(entry, variable) || !effects_of(entry).initializes.contains(variable)) return std::nullopt;
  const auto all = accesses_.find(variable);
  if (all == accesses_.end()) return std::nullopt;
  const auto initializes = [&](const Access& access) {
    return access.assigns && initializers_.contains(access.subgraph);
  };
  if (std::ranges::count_if(all->second, initializes) != 1) return std::nullopt;
  return *std::ranges::find_if(all->second, initializes);
}

std::vector<bool> operators_to_run(const Model& model, const StateMap& state, int subgraph,
                                   std::span<const int> outputs, StateReaders readers) {
  const Subgraph& graph = model.subgraphs[subgraph];
  std::vector<bool> needed(graph.operators.size()), read(graph.tensors.size());
  std::set<int> live;  // the variables that are read
  for (const int output : outputs) {
    read[output] = true;
    if (graph.tensors[output].is_variable) live.insert(state.variable_of(subgraph, output));
  }
  const auto is_read = [&](int tensor) { return tensor >= 0 && read[tensor]; };
  const auto is_live = [&](int variable) { return readers == StateReaders::Anyone || live.contains(variable); };
  // Each further sweep finds what one call leaves to the next.
  for (bool sweeps = true; sweeps;) {
    const std::size_t live_before = live.size();
    for (std::size_t index = needed.size(); index-- > 0;) {
      if (needed[index]) continue;
      const Operator& op = graph.operators[index];
      const StateMap::Effects effects = state.effects_of(subgraph, op);
      needed[index] = std::ranges::any_of(op.outputs, is_read) || std::ranges::any_of(effects.assigns, is_live) ||
                      std::ranges::any_of(effects.initializes, is_live);
      if (!needed[index]) continue;
      insert_all(live, effects.reads);
      for (const int input : op.inputs) {
        if (input >= 0) read[input] = true;
      }
    }
    sweeps = readers == StateReaders::LaterCalls && live.size() > live_before;
  }
  return needed;
}

}  // namespace circlet
