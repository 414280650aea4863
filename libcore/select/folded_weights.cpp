#include "select/folded_weights.h"

#include <algorithm>
#include <string>
#include <vector>

#include "model/calls.h"
#include "ops/operator.h"
#include "select/constant_patterns.h"
#include "select/parameters.h"

namespace circlet {
namespace {

// Where a tensor stands in a normalization that is spelled out. Keras scales the reciprocal deviation, and takes the
// scaled mean from the offset. PyTorch scales the normalized values, and adds the offset.
enum class NormStage { Outside, Deviation, Normalized, Scaled };

class FoldedWeightFinder {
 public:
  FoldedWeightFinder(const Model& model, const Subgraph& subgraph)
      : model_(model), subgraph_(subgraph), sources_(trained_sources(model, subgraph)) {}

  FoldedWeights find() && {
    find_normalizations();
    find_embeddings();
    return std::move(found_);
  }

 private:
  static bool is_binary(const Operator& op) { return op.inputs.size() == 2 && op.inputs[0] >= 0 && op.inputs[1] >= 0; }
  const Tensor& stored(int tensor) const { return subgraph_.tensors[sources_[tensor]]; }

  bool may_be_learned(int tensor, Index least_count) const {
    return is_real_constant(model_, stored(tensor)) && element_count(stored(tensor).shape) >= least_count &&
           !is_fixed_table(model_, subgraph_, stored(tensor));
  }

  void find_normalizations() {
    std::vector<NormStage> stages(subgraph_.tensors.size(), NormStage::Outside);
    for (int index = 0; index < std::ssize(subgraph_.operators); ++index) {
      const Operator& op = subgraph_.operators[index];
      if (op.inputs.empty() || op.inputs[0] < 0 || op.outputs.size() != 1 || op.outputs[0] < 0) continue;
      stages[op.outputs[0]] = follow_normalization(index, stages);
    }
  }

  // Notes the operator's scale or offset, and gives the stage of its result.
  NormStage follow_normalization(int index, const std::vector<NormStage>& stages) {
    using enum NormStage;
    const Operator& op = subgraph_.operators[index];
    const std::string& type = model_.type_of(op);
    if (type == "SQRT") return Deviation;
    if (type == "RSQRT") return Normalized;
    const QuantizationFacts& facts = quantization_facts(type);
    if (type == "NEG" || facts.changes_precision() || (facts.tie && !facts.tie->picks_extreme)) {
      return stages[op.inputs[0]];
    }
    if (!is_binary(op)) return Outside;
    if (type == "DIV") return stages[op.inputs[1]] == Deviation ? Normalized : Outside;
    for (const int position : {0, 1}) {
      const NormStage other = stages[op.inputs[1 - position]];
      const bool scales = type == "MUL" && other == Normalized;
      const bool shifts = (type == "ADD" || (type == "SUB" && position == 0)) && other >= Normalized;
      if (!(scales || shifts) || !may_be_learned(op.inputs[position], 2)) continue;
      found_[{index, position}] = scales ? FoldedWeight::Scale : FoldedWeight::Offset;
      return scales ? Scaled : Outside;
    }
    const NormStage farther = std::max(stages[op.inputs[0]], stages[op.inputs[1]]);
    return type == "MUL" && farther != Deviation ? farther : Outside;
  }

  // A detector's anchors have no layer behind them, and what is added to attention's scores is a mask or a slope.
  void find_embeddings() {
    std::vector<bool> reaches_layer(subgraph_.tensors.size()), is_score(reaches_layer);
    for (auto index = static_cast<int>(subgraph_.operators.size()); index-- > 0;) {
      const Operator& op = subgraph_.operators[index];
      const auto gives = [&](const std::vector<bool>& marks) {
        return std::ranges::any_of(op.outputs, [&](int output) { return output >= 0 && marks[output]; });
      };
      const std::string& type = model_.type_of(op);
      const QuantizationFacts& facts = quantization_facts(type);
      const bool is_layer = layer_weights(model_, subgraph_, sources_, op) != nullptr || !calls_of(op).empty();
      const bool keeps_scores = facts.tie || facts.formula == Formula::Sum || facts.changes_precision();
      for (const int input : op.inputs) {
        if (input < 0) continue;
        if (is_layer || gives(reaches_layer)) reaches_layer[input] = true;
        if (type == "SOFTMAX" || (keeps_scores && gives(is_score))) is_score[input] = true;
      }
      if (type != "ADD" || !is_binary(op) || !gives(reaches_layer) || gives(is_score)) continue;
      for (const int position : {0, 1}) {
        if (may_be_learned(op.inputs[position], least_values_to_judge)) {
          found_.try_emplace({index, position}, FoldedWeight::Embedding);
        }
      }
    }
  }

  const Model& model_;
  const Subgraph& subgraph_;
  std::vector<int> sources_;
  FoldedWeights found_;
};

}  // namespace

FoldedWeights find_folded_weights(const Model& model, const Subgraph& subgraph) {
  return FoldedWeightFinder(model, subgraph).find();
}

}  // namespace circlet
