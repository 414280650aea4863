#include "quantize/convert/to_integers.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "edit/rewriting.h"
#include "model/drop_unused.h"
#include "quantize/convert/conversion_operator.h"
#include "quantize/convert/integer_plan.h"
#include "quantize/convert/rounded_layers.h"
#include "quantize/convert/weight_codes.h"
#include "quantize/scheme/bias_scales.h"

namespace circlet {
namespace {

// How a tensor is stored in integers.
struct Encoding {
  std::vector<QuantParams> qparams_list;
  int axis = 0;
  TensorType type = TensorType::Int8;
  const Bytes* codes = nullptr;  // if they are not just the nearest ones

  bool operator==(const Encoding& other) const {
    return qparams_list == other.qparams_list && axis == other.axis && type == other.type;
  }
};

// Writes a subgraph's operators anew, in order. Each float tensor gets a quantized twin for each encoding that is asked
// of it, and a conversion just ahead of the first operator that needs one.
class IntegerWriter {
 public:
  // The model starts as a copy of the graph's. A trial has 8-bit weights throughout: it looks for activations that
  // rounding ruins, and 4 bits are coarse by choice.
  IntegerWriter(Model& model, int index, const CalibratedGraph& graph, std::vector<QuantParams> qparams_list,
                RoundedLayers& layers, bool is_trial)
      : model_(model),
        subgraph_(model.subgraphs[index]),
        graph_(graph),
        layers_(layers),
        is_trial_(is_trial),
        qparams_list_(std::move(qparams_list)),
        twins_(qparams_list_.size()),
        lacks_floats_(qparams_list_.size()),
        decoders_(qparams_list_.size()),
        is_used_(qparams_list_.size()) {
    subgraph_.operators.clear();
    for (const int input : subgraph_.inputs) is_used_[input] = true;
  }

  int last_written() const { return static_cast<int>(subgraph_.operators.size()) - 1; }

  // It is written only if a float operator comes to read its result.
  void defer_decoder(const Operator& op) { decoders_[op.outputs[0]] = &op; }

  void write_float(const Operator& op) {
    for (const int input : op.inputs) provide_floats(input);
    for (const int output : graph_.reals_among(op.outputs)) is_used_[output] = true;
    subgraph_.operators.push_back(op);
  }

  void write_integer(Operator op) {
    const std::vector<Encoding> encodings = operand_encodings(op);
    for (std::size_t position = 0; position < op.inputs.size(); ++position) {
      int& input = op.inputs[position];
      if (graph_.is_real(input)) input = encoded(input, encodings[position]);
    }
    adopt_integer_kernel(op, encodings);
    for (int& output : op.outputs) {
      if (!graph_.is_real(output)) continue;
      lacks_floats_[output] = true;
      output = add_twin(output, as_activation(output));
    }
    subgraph_.operators.push_back(std::move(op));
  }

  void provide_floats(int tensor) {
    if (tensor < 0) return;
    is_used_[tensor] = true;
    if (const Operator* decoder = std::exchange(decoders_[tensor], nullptr)) write_float(*decoder);
    if (!lacks_floats_[tensor]) return;
    lacks_floats_[tensor] = false;
    convert(twins_[tensor][0].tensor, tensor);
  }

  // Moves a twin into the place and name of each float tensor that is no longer used. Returns where each tensor is.
  std::vector<int> replace_originals() {
    std::vector<int> places(subgraph_.tensors.size());
    std::iota(places.begin(), places.end(), 0);
    for (int tensor = 0; tensor < std::ssize(twins_); ++tensor) {
      if (is_used_[tensor] || twins_[tensor].empty()) continue;
      const int twin = twins_[tensor][0].tensor;
      subgraph_.tensors[twin].name = subgraph_.tensors[tensor].name;
      std::swap(subgraph_.tensors[tensor], subgraph_.tensors[twin]);
      places[twin] = tensor;
    }
    return places;
  }

 private:
  struct Twin {
    Encoding encoding;
    int tensor = -1;
  };

  Encoding as_activation(int tensor) const { return {{qparams_list_[tensor]}, 0, graph_.activation_type()}; }

  // By position; only those of real operands mean anything.
  std::vector<Encoding> operand_encodings(const Operator& op) const {
    const QuantizationFacts& facts = graph_.facts_of(op);
    const bool is_tied = facts.needs_result_qparams();
    std::vector<Encoding> encodings(op.inputs.size());
    for (std::size_t position = 0; position < op.inputs.size(); ++position) {
      const int input = op.inputs[position];
      if (!graph_.is_real(input)) continue;
      Encoding& encoding = encodings[position] = as_activation(is_tied ? op.outputs[0] : input);
      if (facts.formula == Formula::MatrixProduct && graph_.is_constant(input) && encoding.type == TensorType::Int8) {
        encoding.qparams_list = search_weight_qparams(graph_.values_of(input), graph_.stored(input).shape, std::nullopt,
                                                      weight_code_range(encoding.type));
      }
    }
    if (facts.layer) encode_layer(op, *facts.layer, encodings);
    return encodings;
  }

  void encode_layer(const Operator& op, const WeightedLayer& layer, std::vector<Encoding>& encodings) const {
    const float input_scale = qparams_list_[op.inputs[layer.input]].scale;
    const TensorType type = is_trial_ ? TensorType::Int8 : graph_.weights_type(op);
    const RoundedLayers::Weights& weights = layers_.weights_of(op, type, input_scale);
    encodings[1] = {weights.qparams_list, layer.channel_axis, type, &weights.codes};
    if (!layer.has_bias(op)) return;
    std::vector<float> scales;
    scales.reserve(weights.qparams_list.size());
    for (const QuantParams& qparams : weights.qparams_list) scales.push_back(qparams.scale);
    encodings[layer.bias] = {bias_qparams(input_scale, scales, graph_.bias_type()), 0, graph_.bias_type()};
  }

  // While its outputs are still the float ones.
  void adopt_integer_kernel(Operator& op, std::span<const Encoding> encodings) {
    const IntegerKernel& kernel = *graph_.kernel_of(op);
    int version = std::max(kernel.version, model_.operator_codes[op.code].version);
    require_runtime(model_, kernel.release);
    if (kernel.amplifying_version > version &&
        encodings[0].qparams_list[0].scale * encodings[1].qparams_list[0].scale >= qparams_list_[op.outputs[0]].scale) {
      version = kernel.amplifying_version;
    }
    if (const auto& layer = graph_.facts_of(op).layer; layer && encodings[1].type == TensorType::Int4) {
      version = std::max(version, layer->int4_version);
      require_runtime(model_, "2.11.0");
    }
    op.code = builtin_code(model_, graph_.model.type_of(op), version);
    for (Options::Field& field : op.options.fields) {
      // It would pick a kernel for scales that are powers of two.
      if (field.name == "pot_scale_int16" && graph_.activation_type() == TensorType::Int16) field.value = false;
    }
  }

  int encoded(int operand, const Encoding& encoding) {
    const int tensor = graph_.source_of(operand);
    const auto known = std::ranges::find(twins_[tensor], encoding, &Twin::encoding);
    if (known != twins_[tensor].end()) return known->tensor;
    const int twin = add_twin(tensor, encoding);
    if (graph_.is_constant(tensor)) {
      store_values(tensor, {encoding, twin});
    } else {
      is_used_[tensor] = is_used_[tensor] || !lacks_floats_[tensor];
      convert(lacks_floats_[tensor] ? twins_[tensor][0].tensor : tensor, twin);
    }
    return twin;
  }

  int add_twin(int tensor, const Encoding& encoding) {
    Tensor twin = graph_.subgraph.tensors[tensor];
    twin.name += twins_[tensor].empty() ? "_quantized" : fmt::format("_quantized_{}", twins_[tensor].size());
    twin.name_absent = false;
    twin.type = encoding.type;
    twin.sparsity.reset();
    if (encoding.type == graph_.bias_type()) {
      // A bias may have come as [1,1,1,C], and its scales lie along axis 0.
      twin.shape = {element_count(twin.shape)};
      twin.shape_signature.clear();
    }
    twin.quantization = Quantization{.quantized_dimension = encoding.axis};
    set_qparams(twin, encoding.qparams_list);
    return twins_[tensor].emplace_back(Twin{encoding, append_tensor(subgraph_, std::move(twin))}).tensor;
  }

  // Constants that shared a buffer go on sharing one, where their encodings agree.
  void store_values(int constant, const Twin& twin) {
    const Tensor& source = graph_.stored(constant);
    Tensor& tensor = subgraph_.tensors[twin.tensor];
    std::vector<Twin>& alike = twins_by_buffer_[{source.buffer, source.shape}];
    const auto same = source.sparsity ? alike.end() : std::ranges::find(alike, twin.encoding, &Twin::encoding);
    if (same != alike.end()) {
      tensor.buffer = subgraph_.tensors[same->tensor].buffer;
    } else {
      const Bytes* codes = twin.encoding.codes;
      tensor.buffer =
          add_buffer(model_, codes != nullptr ? *codes : encode_quantized(tensor, graph_.values_of(constant)));
    }
    if (!source.sparsity) alike.push_back(twin);
  }

  void convert(int from, int to) { subgraph_.operators.push_back(conversion_operator(model_, subgraph_, from, to)); }

  Model& model_;
  Subgraph& subgraph_;
  const CalibratedGraph& graph_;
  RoundedLayers& layers_;
  bool is_trial_;
  std::map<std::pair<std::uint32_t, Shape>, std::vector<Twin>> twins_by_buffer_;
  // These are by float tensor.
  std::vector<QuantParams> qparams_list_;
  std::vector<std::vector<Twin>> twins_;
  std::vector<bool> lacks_floats_;  // so far, only its first twin is computed
  std::vector<const Operator*> decoders_;
  std::vector<bool> is_used_;
};

IntegerSummary write_operators(IntegerWriter& writer, const CalibratedGraph& graph,
                               std::span<const OperatorChoice> choices) {
  IntegerSummary summary;
  for (std::size_t index = 0; index < choices.size(); ++index) {
    const Operator& op = graph.subgraph.operators[index];
    if (choices[index].in_integers) {
      writer.write_integer(op);
      ++summary.integer_operators;
      if (graph.facts_of(op).layer && graph.weights_type(op) == TensorType::Int4) ++summary.int4_layers;
    } else if (graph.only_decodes(op)) {
      writer.defer_decoder(op);
    } else {
      writer.write_float(op);
    }
    if (const std::optional<FloatReason> reason = choices[index].stays_float) {
      summary.float_operators.push_back({writer.last_written(), graph.model.type_of(op), *reason});
    }
  }
  for (const int output : graph.subgraph.outputs) writer.provide_floats(output);
  return summary;
}

}  // namespace

IntegerSummary quantize_to_integers(Model& model, int subgraph, std::vector<kernels::Extremes> seen, const Warn& warn,
                                    const IntegerForm& form, const IntegerTrials& trials) {
  require_unquantized(model, subgraph);
  const Model source = model;
  const CalibratedGraph graph(source, subgraph, std::move(seen), form.precision);
  RoundedLayers layers(graph);
  const auto written = [&](const IntegerPlan& tried) {
    Model trial = source;
    IntegerWriter trial_writer(trial, subgraph, graph, tried.qparams_list, layers, /*is_trial=*/true);
    write_operators(trial_writer, graph, tried.choices);
    for (const int output : trials.outputs) trial_writer.provide_floats(output);
    return trial;
  };
  const PlanError error_of = [&](const IntegerPlan& tried) { return trials.error_of(written(tried)); };
  IntegerPlan plan = plan_integers(graph, form.kept_float, trials.error_of ? error_of : nullptr, trials.tolerance);
  if (trials.choose_ranges) {
    const ModelForRanges model_for = [&](const std::vector<kernels::Extremes>& ranges) {
      const std::optional<IntegerPlan> tried = with_ranges(plan, graph, ranges);
      return tried ? std::optional(written(*tried)) : std::nullopt;
    };
    plan = with_ranges(plan, graph, trials.choose_ranges(model_for)).value_or(plan);
  }

  IntegerWriter writer(model, subgraph, graph, plan.qparams_list, layers, /*is_trial=*/false);
  IntegerSummary summary = write_operators(writer, graph, plan.choices);
  summary.precision = form.precision;
  summary.subgraph = subgraph;
  for (const int input : graph.subgraph.inputs) summary.input_ranges.push_back(graph.range_of(input));
  for (const int output : graph.subgraph.outputs) summary.output_ranges.push_back(graph.range_of(output));
  redirect_tensors(model, subgraph, writer.replace_originals());
  drop_unused_tensors(model, subgraph);
  finish_rewrite(model, count_buffer_users(source), warn);

  const auto holds_floats = [](const Tensor& tensor) { return is_float(tensor.type); };
  for (int other = 0; other < std::ssize(model.subgraphs); ++other) {
    const std::vector<Tensor>& tensors = model.subgraphs[other].tensors;
    if (other != subgraph && std::ranges::any_of(tensors, holds_floats) && std::ranges::none_of(tensors, holds_codes)) {
      summary.float_subgraphs.push_back(other);
    }
  }
  return summary;
}

}  // namespace circlet
