#include "quantize/convert/weight_plan.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "model/large_layers.h"
#include "ops/operator.h"
#include "select/parameters.h"

namespace circlet {
namespace {

bool is_dense_weights(const Model& model, const Operator& op, int position) {
  return position == 1 && model.type_of(op) == "FULLY_CONNECTED" && op.options.integer("weights_format") == 0;
}

bool is_lookup_table(const Model& model, const Operator& op, int position) {
  return position == 1 && model.type_of(op) == "EMBEDDING_LOOKUP";
}

// The axis of the output channels, if this operand is a matrix of weights or a table.
std::optional<int> weights_axis(const Model& model, const Operator& op, int position, int rank) {
  const OperatorDefinition* definition = find_operator(model, op);
  // A delegate takes a custom operator only with constant weights.
  if (definition == nullptr || rank < 2 || model.type_of(op) == "CUSTOM") return std::nullopt;
  const QuantizationFacts& facts = definition->quantization;
  if (facts.layer) return position == 1 ? std::optional(facts.layer->channel_axis) : std::nullopt;
  if (facts.tie && facts.tie->looks_up) return facts.tie->inputs.contains(position) ? std::optional(0) : std::nullopt;
  if (facts.formula == Formula::MatrixProduct) {
    const bool is_last = position == 0 ? op.options.flag("adjoint_lhs") : !op.options.flag("adjoint_rhs");
    return rank - (is_last ? 1 : 2);
  }
  if (definition->only_vector_parameters || !definition->parameters.contains(position)) return std::nullopt;
  return rank == 5 ? 4 : 0;  // CONV_3D, or a recurrent layer
}

// What all readers of one array have in common.
struct WeightReaders {
  PlannedWeights plan;
  std::optional<int> axis;
  bool has_large_layer = false;
  bool has_large_dense = false;
  bool all_take_codes = true;
};

class WeightSurvey {
 public:
  WeightSurvey(const Model& model, const WeightForm& form) : model_(model), form_(form) {
    for (int index = 0; index < std::ssize(model.subgraphs); ++index) survey(index);
  }

  std::vector<WeightReaders> arrays;

 private:
  void survey(int index) {
    const Subgraph& subgraph = model_.subgraphs[index];
    const std::vector<int> sources = stored_sources(model_, subgraph);
    for (std::size_t number = 0; number < subgraph.operators.size(); ++number) {
      const Operator& op = subgraph.operators[number];
      if (decodes_constant(op, sources)) continue;
      for (int position = 0; position < std::ssize(op.inputs); ++position) {
        const int input = op.inputs[position];
        WeightReaders* readers = input < 0 ? nullptr : array_of(index, sources[input]);
        if (readers == nullptr) continue;
        add_reader(*readers, subgraph, op, position);
        if (!form_.kept_float.empty() && form_.kept_float[index][number]) {
          readers->plan.stays_float = FloatWeightsReason::Requested;
        }
      }
    }
    for (const std::vector<int>* ports : {&subgraph.inputs, &subgraph.outputs}) {
      for (const int port : *ports) {
        if (WeightReaders* readers = array_of(index, sources[port])) {
          readers->plan.stays_float = FloatWeightsReason::NoFloat32;
        }
      }
    }
  }

  void add_reader(WeightReaders& readers, const Subgraph& subgraph, const Operator& op, int position) const {
    const Tensor& operand = subgraph.tensors[op.inputs[position]];
    if (operand.type != TensorType::Float32) readers.plan.stays_float = FloatWeightsReason::NoFloat32;
    const bool is_dense = is_dense_weights(model_, op, position);
    const bool is_large = position == 1 && is_large_layer(model_, subgraph, op);
    if (!readers.axis || is_large) {
      readers.axis = weights_axis(model_, op, position, static_cast<int>(operand.shape.size()));
    }
    readers.has_large_layer = readers.has_large_layer || is_large;
    readers.has_large_dense = readers.has_large_dense || (is_large && is_dense);
    readers.all_take_codes = readers.all_take_codes && (is_dense || is_lookup_table(model_, op, position));
  }

  // Null unless the tensor is a float constant. Signatures have only the buffers of their weights in common.
  WeightReaders* array_of(int subgraph, int index) {
    const Tensor& tensor = model_.subgraphs[subgraph].tensors[index];
    if (!is_float(tensor.type) || tensor.is_variable || tensor.compression != 0 || model_.data_of(tensor).empty()) {
      return nullptr;
    }
    const auto own_layout = tensor.sparsity ? std::pair(subgraph, index) : std::pair(-1, -1);
    const auto [place, is_new] =
        places_.try_emplace({tensor.buffer, tensor.shape, tensor.type, own_layout}, arrays.size());
    WeightReaders& readers = is_new ? arrays.emplace_back() : arrays[place->second];
    const TensorRef holder{subgraph, index};
    if (std::ranges::count(readers.plan.holders, holder) == 0) readers.plan.holders.push_back(holder);
    return &readers;
  }

  const Model& model_;
  const WeightForm& form_;
  std::map<std::tuple<std::uint32_t, Shape, TensorType, std::pair<int, int>>, std::size_t> places_;  // in `arrays`
};

const Tensor& first_holder(const Model& model, const PlannedWeights& weights) {
  return model.subgraphs[weights.holders[0].subgraph].tensors[weights.holders[0].tensor];
}

// LiteRT looks up the wrong codes in a row that starts in the middle of a byte.
bool starts_rows_on_bytes(const Tensor& tensor, TensorType type) {
  return dense_strides(tensor.shape)[0] * bits_per_element(type) % 8 == 0;
}

bool saves_bytes(const Model& model, const PlannedWeights& weights) {
  constexpr Index channel_bytes = 12;   // a scale and a zero point
  constexpr Index decoder_bytes = 200;  // an operator and its result
  const Tensor& tensor = first_holder(model, weights);
  const auto stored = static_cast<Index>(model.data_of(tensor).size());
  const Index index_bytes = tensor.sparsity ? stored * 8 / bits_per_element(tensor.type) : 0;
  const bool has_decoder = tensor.sparsity || tensor.type != TensorType::Float32;
  const Index each_holder = tensor.shape[weights.axis] * channel_bytes + (has_decoder ? 0 : decoder_bytes);
  return element_count(tensor.shape) * bits_per_element(weights.type) / 8 + each_holder * std::ssize(weights.holders) <
         stored + index_bytes;
}

}  // namespace

std::vector<PlannedWeights> plan_weights(const Model& model, const WeightForm& form) {
  const WeightSurvey survey(model, form);
  Index dense_weights = 0;
  for (const WeightReaders& readers : survey.arrays) {
    if (readers.has_large_dense) dense_weights += element_count(first_holder(model, readers.plan).shape);
  }
  std::vector<PlannedWeights> plans;
  for (const WeightReaders& readers : survey.arrays) {
    if (!readers.axis) continue;
    PlannedWeights& plan = plans.emplace_back(readers.plan);
    const Tensor& tensor = first_holder(model, plan);
    plan.axis = *readers.axis;
    if (readers.has_large_layer) plan.type = form.type;
    if (readers.has_large_dense && readers.all_take_codes && starts_rows_on_bytes(tensor, plan.type)) {
      // No runtime's DEQUANTIZE takes blocks.
      if (form.block && tensor.shape[1] % *form.block == 0) plan.block = *form.block;
      plan.is_hybrid = plan.block > 0 || dense_weights > form.most_decoded_weights;
    }
    plan.is_looked_up_directly = plan.axis == 0 && starts_rows_on_bytes(tensor, plan.type);
    const bool takes_named_bits = readers.has_large_layer && !tensor.sparsity;
    if (!plan.stays_float && !takes_named_bits && !saves_bytes(model, plan)) {
      plan.stays_float = FloatWeightsReason::NoSmaller;
    }
  }
  return plans;
}

bool reads_codes(const Model& model, const Operator& op, int position, const PlannedWeights& weights) {
  // A lookup decodes just the rows that it needs, and rounds nothing.
  return weights.is_hybrid || (is_lookup_table(model, op, position) && weights.is_looked_up_directly);
}

}  // namespace circlet
