#include "select/front_end.h"

#include <algorithm>

#include "model/calls.h"
#include "ops/operator.h"
#include "select/constant_patterns.h"
#include "select/parameters.h"

namespace circlet {
namespace {

// How far a tensor has come. An operator's inputs together have come as far as the farthest.
enum class SignalStage { Samples, Spectrum, Learned };

SignalStage stage_after(const Model& model, const Subgraph& subgraph, std::span<const int> sources, const Operator& op,
                        SignalStage stage) {
  if (stage == SignalStage::Learned || !calls_of(op).empty()) return SignalStage::Learned;
  if (const Tensor* weights = layer_weights(model, subgraph, sources, op)) {
    const bool is_fixed = is_fourier_basis(model, subgraph, *weights) ||
                          (stage == SignalStage::Spectrum && is_filter_bank(model, subgraph, *weights));
    return is_fixed ? SignalStage::Spectrum : SignalStage::Learned;
  }
  // Its weights come from a variable, or are computed.
  const OperatorDefinition* definition = find_operator(model, op);
  const bool is_layer = definition != nullptr && !definition->parameters.empty() && !definition->only_vector_parameters;
  if (is_layer && !definition->quantization.tie) return SignalStage::Learned;
  const auto is_spectrum = [&](int tensor) { return tensor >= 0 && is_complex(subgraph.tensors[tensor].type); };
  return std::ranges::any_of(op.outputs, is_spectrum) ? SignalStage::Spectrum : stage;
}

}  // namespace

std::vector<bool> find_front_end(const Model& model, const Subgraph& subgraph) {
  const std::vector<int> sources = trained_sources(model, subgraph);
  std::vector<SignalStage> stages(subgraph.tensors.size(), SignalStage::Samples);
  std::vector<bool> is_handed_over(subgraph.tensors.size());  // a spectrum that the learned part reads, or its source
  for (const Operator& op : subgraph.operators) {
    SignalStage stage = SignalStage::Samples;
    for (const int input : op.inputs) {
      if (input >= 0) stage = std::max(stage, stages[input]);
    }
    stage = stage_after(model, subgraph, sources, op, stage);
    for (const int input : op.inputs) {
      if (input >= 0 && stage == SignalStage::Learned && stages[input] == SignalStage::Spectrum) {
        is_handed_over[input] = true;
      }
    }
    for (const int output : op.outputs) {
      if (output >= 0) stages[output] = stage;
    }
  }

  std::vector<bool> front_end(subgraph.operators.size());
  for (std::size_t index = front_end.size(); index-- > 0;) {
    const Operator& op = subgraph.operators[index];
    front_end[index] =
        std::ranges::any_of(op.outputs, [&](int output) { return output >= 0 && is_handed_over[output]; });
    for (const int input : op.inputs) {
      if (input >= 0 && front_end[index]) is_handed_over[input] = true;
    }
  }
  return front_end;
}

}  // namespace circlet
