#include "edit/classifier_head.h"

#include <algorithm>

#include "base/one_of.h"
#include "edit/tail.h"
#include "quantize/scheme/real_values.h"
#include "quantize/simulate/normalize.h"
#include "select/parameters.h"

namespace circlet {
namespace {

[[noreturn]] void refuse_added_classes(std::string_view reason) {
  fail(Code::NoHead, "@add_classes cannot keep the model's classes: {}; train with @new_head on data that has them all",
       reason);
}

// Gives each unit its result times scale(unit), plus offset(unit).
template <class Scale, class Offset>
void rescale_units(HeadWeights& map, const Scale& scale, const Offset& offset) {
  const std::size_t features = map.weights.size() / map.bias.size();
  for (std::size_t i = 0; i < map.weights.size(); ++i) map.weights[i] *= scale(i / features);
  for (std::size_t unit = 0; unit < map.bias.size(); ++unit)
    map.bias[unit] = map.bias[unit] * scale(unit) + offset(unit);
}

void fold_arithmetic(HeadWeights& map, std::string_view type, std::span<const float> values) {
  if (values.size() != 1 && values.size() != map.bias.size()) refuse_added_classes("its scales differ by position");
  const auto value = [&](std::size_t unit) { return values[unit % values.size()]; };
  rescale_units(
      map, [&](std::size_t unit) { return type == "MUL"   ? value(unit)
                                          : type == "DIV" ? 1 / value(unit)
                                                          : 1; },
      [&](std::size_t unit) { return type == "ADD"   ? value(unit)
                                     : type == "SUB" ? -value(unit)
                                                     : 0; });
}

}  // namespace

bool has_classifier_head(const Model& model, const Entry& entry) {
  if (entry.outputs.empty() || !read_tail(model, entry).is_plain_head) return false;
  const Shape& shape = model.subgraphs[entry.subgraph].tensors[entry.outputs[0].tensor].shape;
  return shape.size() <= 2 || element_count(shape) == shape.front() * shape.back();
}

ClassifierHead read_classifier_head(const Model& given, const Entry& entry) {
  Model model = given;
  normalize_quantization(model);
  if (is_embedder(model, entry)) refuse_added_classes("it gives an embedding, and has none");
  if (!has_classifier_head(model, entry)) refuse_added_classes("its output is not a dense layer's row of scores");
  const Subgraph& subgraph = model.subgraphs[entry.subgraph];
  const Tail tail = read_tail(model, entry);
  const Operator& head = subgraph.operators[tail.source];
  if (model.type_of(head) == "BATCH_MATMUL") refuse_added_classes("its last layer is a BATCH_MATMUL, without a bias");
  ClassifierHead result{.ending = ending_of(model, entry)};
  const auto has_activation = [&](int op) { return subgraph.operators[op].options.flag("fused_activation_function"); };
  if ((tail.ending >= 0 && result.ending == Ending::Nothing) || has_activation(tail.source) ||
      std::ranges::any_of(tail.between, has_activation) || head.options.flag("weights_format")) {
    refuse_added_classes("its scores are not linear in its last layer's weights as they are stored");
  }

  const std::vector<int> sources = trained_sources(model, subgraph);
  const auto reals_of = [&](int tensor) { return dense_reals(model, subgraph, subgraph.tensors[sources[tensor]]); };
  HeadWeights& map = result.map;
  map.weights = reals_of(head.inputs[1]);
  map.bias = has_bias(head) ? reals_of(head.inputs[2]) : std::vector<float>();
  map.bias.resize(subgraph.tensors[head.inputs[1]].shape[0]);
  const std::vector<float> layers_own = map.weights, layers_bias = map.bias;

  int logits = head.outputs[0];
  for (const int index : tail.between) {
    const Operator& op = subgraph.operators[index];
    if (const std::string& type = model.type_of(op); is_one_of(type, {"ADD", "DIV", "MUL", "SUB"})) {
      fold_arithmetic(map, type, reals_of(op.inputs[op.inputs[0] == logits ? 1 : 0]));
    }
    logits = op.outputs[0];
  }
  const bool is_softmax = result.ending == Ending::Softmax;
  const float beta = is_softmax ? static_cast<float>(subgraph.operators[tail.ending].options.real("beta")) : 1;
  fold_arithmetic(map, "MUL", std::span(&beta, 1));
  map.results = {0, 0};
  for (const int tensor : {head.outputs[0], logits}) {
    if (const auto qparams = qparams_of(subgraph.tensors[tensor])) {
      map.results = {qparams->span().low * beta, qparams->span().high * beta};
    }
  }

  // What lies behind an inner tensor stays as it is.
  const bool owns_end = std::ranges::count(subgraph.outputs, entry.outputs[0].tensor) > 0;
  if (!owns_end && (result.classes() == 1 || map.weights != layers_own || map.bias != layers_bias)) {
    refuse_added_classes("its scores are rescaled or thresholded on their way to the output");
  }
  if (result.classes() == 1) {
    map.weights.insert(map.weights.begin(), map.weights.size(), 0.0F);
    map.bias.insert(map.bias.begin(), 0.0F);
    if (result.ending == Ending::Logistic) result.ending = Ending::Softmax;
  }
  return result;
}

}  // namespace circlet
