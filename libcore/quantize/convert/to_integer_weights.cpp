#include "quantize/convert/to_integer_weights.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "edit/rewriting.h"
#include "model/drop_unused.h"
#include "quantize/convert/weight_codes.h"
#include "quantize/scheme/real_values.h"
#include "select/parameters.h"

namespace circlet {
namespace {

// By tensor of a subgraph; null for those that stay as they are.
using WeightsByTensor = std::vector<const PlannedWeights*>;

std::uint32_t add_block_scales(Model& model, std::span<const QuantParams> qparams_list) {
  std::vector<float> scales(qparams_list.size());
  std::ranges::transform(qparams_list, scales.begin(), &QuantParams::scale);
  std::vector<std::byte> bytes(2 * scales.size());
  encode(TensorType::Float16, scales, bytes.data());
  return add_buffer(model, Bytes(std::move(bytes)));
}

void store_weight_codes(Model& model, const PlannedWeights& plan, std::span<const float> values, const Shape& shape) {
  // LiteRT's own hybrid kernel for INT4 has no code -8.
  const CodeRange codes =
      plan.is_hybrid && plan.block == 0 ? code_range(plan.type).narrow() : weight_code_range(plan.type);
  const std::vector<QuantParams> qparams_list = plan.block > 0 ? search_block_qparams(values, plan.block, codes)
                                                               : search_weight_qparams(values, shape, plan.axis, codes);
  const Shape rounded_as = plan.block > 0 ? Shape{std::ssize(qparams_list), plan.block} : shape;
  const std::uint32_t buffer =
      add_buffer(model, encode_weights(values, rounded_as, plan.axis, qparams_list, plan.type));
  const std::uint32_t scales_buffer = plan.block > 0 ? add_block_scales(model, qparams_list) : 0;
  for (const auto& holder : plan.holders) {
    Subgraph& subgraph = model.subgraphs[holder.subgraph];
    Tensor& tensor = subgraph.tensors[holder.tensor];
    tensor.type = plan.type;
    tensor.buffer = buffer;
    tensor.external_buffer = 0;
    tensor.sparsity.reset();
    tensor.quantization = Quantization{.quantized_dimension = plan.axis};
    if (plan.block == 0) {
      set_qparams(tensor, qparams_list);
      continue;
    }
    tensor.quantization->details = {"BlockwiseQuantization",
                                    {{"scales", std::int64_t{std::ssize(subgraph.tensors)}},
                                     {"zero_points", std::int64_t{-1}},
                                     {"block_size", std::int64_t{plan.block}}}};
    append_tensor(subgraph, {.name = tensor.name + "_scales",
                             .type = TensorType::Float16,
                             .shape = {shape[0], shape[1] / plan.block},
                             .buffer = scales_buffer});
  }
}

void adapt_to_codes(Model& model, Operator& op) {
  const std::string type = model.type_of(op);
  const bool is_dense = type == "FULLY_CONNECTED";
  op.code = builtin_code(model, type, std::max(model.operator_codes[op.code].version, is_dense ? 12 : 4));
  require_runtime(model, is_dense ? "2.17.0" : "2.18.0");
  if (!is_dense) return;
  // XNNPACK rounds inputs so in any case, and it is the finer way.
  constexpr std::string_view asymmetric = "asymmetric_quantize_inputs";
  op.options.table = "FullyConnectedOptions";
  std::erase_if(op.options.fields, [&](const Options::Field& field) { return field.name == asymmetric; });
  op.options.fields.push_back({asymmetric, true});
}

// Returns the tensor of floats.
int add_weight_decoder(Model& model, Subgraph& subgraph, int codes) {
  const Tensor& stored = subgraph.tensors[codes];
  const bool is_int4 = stored.type == TensorType::Int4;
  const int decoded = append_tensor(
      subgraph,
      {.name = stored.name + "_dequantized", .shape = stored.shape, .buffer = 0, .has_rank = stored.has_rank});
  subgraph.operators.push_back({builtin_code(model, "DEQUANTIZE", is_int4 ? 6 : 5), {codes}, {decoded}});
  require_runtime(model, is_int4 ? "2.18.0" : "2.7.0");
  return decoded;
}

// Each DEQUANTIZE comes just ahead of its first reader, and replaces those of float16 or sparse weights.
void connect_weight_readers(Model& model, int index, std::span<const int> sources, const WeightsByTensor& weights) {
  Subgraph& subgraph = model.subgraphs[index];
  std::map<int, int> decoded;
  for (Operator& op : std::exchange(subgraph.operators, {})) {
    if (decodes_constant(op, sources) && weights[sources[op.outputs[0]]] != nullptr) continue;
    for (int position = 0; position < std::ssize(op.inputs); ++position) {
      int& input = op.inputs[position];
      if (input < 0 || weights[sources[input]] == nullptr) continue;
      input = sources[input];
      if (reads_codes(model, op, position, *weights[input])) {
        adapt_to_codes(model, op);
        continue;
      }
      if (!decoded.contains(input)) decoded[input] = add_weight_decoder(model, subgraph, input);
      input = decoded[input];
    }
    subgraph.operators.push_back(std::move(op));
  }
  drop_unused_tensors(model, index);
}

// Beside a mask's values all others would vanish, and a block's scale has to fit in float16.
bool has_huge_weights(std::span<const float> values) {
  constexpr float largest_float16 = 65504;
  return !std::ranges::all_of(values, [](float value) { return std::abs(value) < largest_float16; });
}

}  // namespace

IntegerWeightsSummary quantize_weights(Model& model, const WeightForm& form, const Warn& warn,
                                       const StageProgress& progress) {
  std::vector<std::vector<int>> sources;
  std::vector<WeightsByTensor> weights;
  for (int index = 0; index < std::ssize(model.subgraphs); ++index) {
    require_unquantized(model, index);
    sources.push_back(stored_sources(model, model.subgraphs[index]));
    weights.emplace_back(sources.back().size());
  }
  const std::vector<int> users_before = count_buffer_users(model);
  std::vector<PlannedWeights> plans = plan_weights(model, form);
  IntegerWeightsSummary summary{
      .precision = form.type == TensorType::Int4 ? Precision::Int4Weights : Precision::Int8Weights,
      .block = form.block};
  for (PlannedWeights& plan : plans) {
    progress("Rounding weights", &plan - plans.data(), std::ssize(plans));
    const Subgraph& subgraph = model.subgraphs[plan.holders[0].subgraph];
    const Tensor stored = subgraph.tensors[plan.holders[0].tensor];
    std::vector<float> values;
    if (!plan.stays_float)
      values = stored.sparsity ? dense_reals(model, subgraph, stored) : real_elements(model, stored);
    if (has_huge_weights(values)) plan.stays_float = FloatWeightsReason::HugeValues;
    if (plan.stays_float) {
      summary.float_constants.push_back({stored.name, *plan.stays_float});
      continue;
    }
    store_weight_codes(model, plan, values, stored.shape);
    for (const auto& holder : plan.holders) weights[holder.subgraph][holder.tensor] = &plan;
    ++(plan.type == TensorType::Int4 ? summary.int4_constants : summary.int8_constants);
    summary.block_constants += plan.block > 0 ? 1 : 0;
    summary.hybrid_constants += plan.is_hybrid ? 1 : 0;
  }
  if (summary.int8_constants + summary.int4_constants == 0) return summary;
  for (int index = 0; index < std::ssize(model.subgraphs); ++index) {
    connect_weight_readers(model, index, sources[index], weights[index]);
  }
  finish_rewrite(model, users_before, warn);
  return summary;
}

}  // namespace circlet
