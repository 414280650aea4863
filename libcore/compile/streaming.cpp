#include "compile/streaming.h"

#include <algorithm>
#include <vector>

#include "model/state_map.h"

namespace circlet {
namespace {

// A sequence is [batch, time, features], or time-major. A vector of features is one step.
bool takes_one_step(const Subgraph& subgraph, const Operator& op) {
  const Tensor& input = subgraph.tensors[op.inputs[0]];
  const Shape& shape = input.shape_signature.empty() ? input.shape : input.shape_signature;
  return shape.size() != 3 || shape[op.options.flag("time_major") ? 0 : 1] == 1;
}

}  // namespace

std::optional<int> find_streaming_operator(const Model& model, const Entry& entry) {
  const StateMap state(model);
  if (state.empty()) return std::nullopt;
  const Subgraph& subgraph = model.subgraphs[entry.subgraph];
  const std::vector<bool> needed = operators_to_run(model, entry);
  const auto is_variable = [&](int tensor) { return tensor >= 0 && subgraph.tensors[tensor].is_variable; };
  const auto changes = [&](int variable) {
    return state.accesses().contains(variable) && state.changes(entry.subgraph, variable);
  };
  for (int index = 0; index < std::ssize(needed); ++index) {
    const Operator& op = subgraph.operators[index];
    if (!needed[index]) continue;
    if (std::ranges::any_of(state.effects_of(entry.subgraph, op).reads, changes)) return index;
    if (std::ranges::any_of(op.inputs, is_variable) && op.inputs[0] >= 0 && takes_one_step(subgraph, op)) return index;
  }
  return std::nullopt;
}

void warn_if_streaming(const Model& model, const Entry& entry, const Warn& warn) {
  const std::optional<int> op = entry.streams ? std::nullopt : find_streaming_operator(model, entry);
  if (!op) return;
  warn({Code::StreamingModel,
        compose("{} reads state, which starts afresh for each sample; predict @stream carries it over",
                operator_label(model, entry.subgraph, *op)),
        {entry.subgraph, *op},
        Severity::Warning});
}

}  // namespace circlet
