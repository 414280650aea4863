#include "edit/detector_layers.h"

#include <algorithm>

#include "base/one_of.h"
#include "model/producers.h"
#include "select/parameters.h"

namespace circlet {
namespace {

// A layer that reads a SOFTMAX takes the mean of a distribution, and its weights are the bins.
bool reads_distribution(const Model& model, const Subgraph& subgraph, const std::vector<int>& producers, int op) {
  for (int earlier = producers[subgraph.operators[op].inputs[0]]; earlier >= 0 && earlier < op;) {
    op = earlier;
    const std::string& type = model.type_of(subgraph.operators[op]);
    if (!is_one_of(type, {"DEQUANTIZE", "QUANTIZE", "RESHAPE", "TRANSPOSE"})) return type == "SOFTMAX";
    earlier = producers[subgraph.operators[op].inputs[0]];
  }
  return false;
}

}  // namespace

DetectorLayers find_detector_layers(const Model& model, const Entry& entry) {
  const Subgraph& subgraph = model.subgraphs[entry.subgraph];
  const std::vector<int> producers = find_producers(subgraph), sources = trained_sources(model, subgraph);
  // What an operator's results go to: a predictor's number, or one of these.
  constexpr int nothing = -1, outputs = -2, several = -3;
  std::vector<int> serves(subgraph.operators.size(), nothing);
  const auto note = [&](int tensor, int served) {
    if (tensor < 0 || producers[tensor] < 0) return;
    int& known = serves[producers[tensor]];
    known = known == nothing || known == served ? served : several;
  };
  for (const Port& output : entry.outputs) note(output.tensor, outputs);

  DetectorLayers layers;
  for (int index = static_cast<int>(serves.size()) - 1; index >= 0; --index) {
    const Operator& op = subgraph.operators[index];
    int served = serves[index];
    if (served == nothing) continue;
    if (served == outputs && layer_weights(model, subgraph, sources, op) != nullptr &&
        !reads_distribution(model, subgraph, producers, index)) {
      layers.predictors.push_back(served = index);
    }
    if (served != several) (served == outputs ? layers.decoding : layers.branches).push_back(index);
    for (const int input : op.inputs) note(input, served);
  }
  for (std::vector<int>* list : {&layers.predictors, &layers.decoding, &layers.branches}) std::ranges::reverse(*list);
  return layers;
}

}  // namespace circlet
