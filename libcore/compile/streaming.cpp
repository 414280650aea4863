#include "compile/streaming.h"

#include <algorithm>

namespace circlet {
namespace {

// A sequence is [batch, time, features], or time-major. A vector of features is one step.
bool takes_one_step(const Subgraph& subgraph, const Operator& op) {
  const Tensor& input = subgraph.tensors[op.inputs[0]];
  const Shape& shape = input.shape_signature.empty() ? input.shape : input.shape_signature;
  return shape.size() != 3 || shape[op.options.flag("time_major") ? 0 : 1] == 1;
}

}  // namespace

void warn_if_streaming(const Model& model, const Entry& entry, const Warn& warn) {
  const Subgraph& subgraph = model.subgraphs[entry.subgraph];
  const std::vector<bool> needed = needed_operators(subgraph, tensors_of(entry.outputs));
  const auto is_state = [&](int tensor) { return tensor >= 0 && subgraph.tensors[tensor].is_variable; };
  for (int index = 0; index < std::ssize(needed); ++index) {
    const Operator& op = subgraph.operators[index];
    if (!needed[index] || std::ranges::none_of(op.inputs, is_state) || op.inputs[0] < 0) continue;
    if (!takes_one_step(subgraph, op)) continue;
    return warn({Code::StreamingModel,
                 operator_label(model, entry.subgraph, index) +
                     " takes one time step a run, and its state starts at zero for every sample",
                 {entry.subgraph, index},
                 Severity::Warning});
  }
}

}  // namespace circlet
