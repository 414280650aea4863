#include "jobs/inspect/layer_noise.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "compile/runnable.h"
#include "edit/data_metadata.h"
#include "edit/fold_preprocessing.h"
#include "format/metadata/data_record.h"
#include "jobs/export/calibrate.h"
#include "jobs/probe/picture_range.h"
#include "jobs/session/run_calls.h"
#include "ops/operator.h"
#include "primitives/exchange.h"
#include "select/parameters.h"

namespace circlet {
namespace {

// A lowered model's entry, by operator.
class LoweredEntry {
 public:
  explicit LoweredEntry(Prepared lowered) : prepared(std::move(lowered)) {
    for (const LoweredOperator& op : prepared.forward.operators) {
      if (op.subgraph == prepared.entry.subgraph) nodes[op.op] = op;
    }
  }

  const Subgraph& subgraph() const { return prepared.model.subgraphs[prepared.entry.subgraph]; }
  Value value(NodeId node) { return prepared.forward.graph.value(node); }
  bool varies(NodeId node) { return node != no_node && value(node).per_sample() && value(node).count() > 0; }

  Prepared prepared;
  std::map<int, LoweredOperator> nodes;
};

Prepared reference_on_data(const Model& model, const RunSettings& settings, const Warn& warn) {
  const StoredMetadata stored = read_stored_metadata(model, choose_entry(model, settings.entry), warn);
  Prepared prepared = with_picture_range(on_samples(model, settings, stored, warn), settings);
  if (prepared.data->holds_calls()) return lowered_for_calls(std::move(prepared));
  return prepared;
}

// With the reference's input shapes, and no outputs yet.
Entry entry_like(const Entry& reference, const Model& other, const RunSettings& settings) {
  Entry entry = choose_entry(other, {.signature = settings.entry.signature});
  if (entry.inputs.size() != reference.inputs.size()) {
    fail(Code::BadData, "expected as many inputs as the first model has, {}, found {}; compare them without data",
         reference.inputs.size(), entry.inputs.size());
  }
  for (std::size_t i = 0; i < entry.inputs.size(); ++i) {
    const Port &wanted = reference.inputs[i], found = with_real_pairs(entry.inputs[i]);
    const auto fits = [](Index size, Index open_size) { return open_size < 0 || open_size == size; };
    const bool has_shape = std::ranges::equal(wanted.shape, found.shape_signature, fits) ||
                           found.shape_signature == wanted.shape_signature;
    if (!has_shape || found.takes_reals() != wanted.takes_reals()) {
      fail(Code::BadData,
           "expected input {} to take {} {} as in the first model, found {} {}; compare them without data", i,
           to_string(wanted.type), to_string(wanted.shape), to_string(found.type), to_string(found.shape));
    }
    entry.inputs[i].shape = wanted.shape;
  }
  entry.streams = reference.streams;
  entry.outputs.clear();
  return entry;
}

Scaling folded_into(const Prepared& prepared) {
  const DataRecord record = stored_record(prepared.model, ignore_warning);
  return record.subgraph == prepared.entry.subgraph ? record.folded : Scaling{};
}

// Models that have different parts of the preprocessing in their graphs take different values for the same sample.
InputScaling first_input_of_other(const Prepared& first, const Prepared& other) {
  const Scaling in_first = folded_into(first), in_other = folded_into(other);
  if (in_first == in_other || first.entry.inputs.empty()) return {};
  return {as_preprocessing(one_after_another(in_first, inverse_of(in_other))), first.entry.inputs[0],
          first.data->samples_per_run()};
}

// Whether it computes with codes. One that only moves them loses nothing of its own.
bool computes_with_codes(const Model& model, const Subgraph& subgraph, std::span<const int> sources, int index) {
  const Operator& op = subgraph.operators[index];
  const QuantizationFacts& facts = quantization_facts(model, op);
  if (facts.tie && !facts.tie->interpolates && !facts.tie->looks_up) return false;
  return std::ranges::any_of(op.inputs,
                             [&](int tensor) { return tensor >= 0 && subgraph.tensors[sources[tensor]].has_scales(); });
}

std::optional<double> decibels(const SquareSums& sums) {
  if (sums.noise == 0) return std::nullopt;
  return std::max(least_sqnr_db, 10 * std::log10(sums.signal / sums.noise));
}

// The other model runs twice: as it is, and cut apart, with an input in place of each operand that is computed.
class NoiseMeasurement {
 public:
  NoiseMeasurement(Prepared reference, Prepared other, std::vector<ChannelFactors> factors)
      : first_(std::move(reference)),
        other_(std::move(other)),
        factors_(std::move(factors)),
        apart_(other_.prepared.with_model(other_.prepared.model)),
        sources_(stored_sources(first_.prepared.model, first_.subgraph())),
        other_sources_(stored_sources(other_.prepared.model, other_.subgraph())) {}

  void add(OperatorPair pair) {
    if (!other_.nodes.contains(pair.other_op)) return;
    const LoweredOperator &first = first_.nodes.at(pair.op), &other = other_.nodes.at(pair.other_op);
    if (!agree(first.outputs, other.outputs) || !agree(first.inputs, other.inputs)) return;
    const Operator& op = other_.subgraph().operators[pair.other_op];
    LayerNoise layer{.op = pair.op, .other_op = pair.other_op};
    for (std::size_t i = 0; i < std::min(first.inputs.size(), other.inputs.size()); ++i) {
      if (!first_.varies(first.inputs[i]) || !can_feed(op.inputs[i], other.inputs[i])) continue;
      feed(pair.other_op, i, first.inputs[i]);
      layer.is_rescaled = layer.is_rescaled || !factors_[op.inputs[i]].empty();
    }
    const std::size_t taps_before = taps_.size();
    for (std::size_t i = 0; i < std::min(first.outputs.size(), other.outputs.size()); ++i) {
      if (!first_.varies(first.outputs[i])) continue;
      taps_.push_back({layers_.size(), i});
      outputs_.push_back({emitted(first.outputs[i]), factors_[op.outputs[i]]});
      layer.is_rescaled = layer.is_rescaled || !factors_[op.outputs[i]].empty();
    }
    if (taps_.size() == taps_before) return;
    layer.can_keep_float =
        computes_with_codes(other_.prepared.model, other_.subgraph(), other_sources_, pair.other_op) &&
        !computes_with_codes(first_.prepared.model, first_.subgraph(), sources_, pair.op);
    layers_.push_back(layer);
  }

  NoiseByLayer run(const RunSettings& settings, const StageProgress& progress) {
    if (layers_.empty()) {
      fail(Code::BadData,
           "expected operators with the first model's types and shapes, found none; compare them without data");
    }
    NoiseByLayer noise{first_.prepared.entry.subgraph, first_.prepared.data->size(), layers_, unmatched()};
    const InputScaling first_input = first_input_of_other(first_.prepared, other_.prepared);
    std::vector<Rival> rivals;
    rivals.push_back({emitting(std::move(other_)), outputs_, {}, first_input});
    rivals.push_back({emitting(LoweredEntry(prepare(std::move(apart_)))), outputs_, feeds_, first_input});
    const auto sums = run_paired(std::move(first_.prepared), emitted_, std::move(rivals), settings, progress);
    std::vector<SquareSums> whole(layers_.size()), own(layers_.size());
    for (std::size_t i = 0; i < taps_.size(); ++i) {
      whole[taps_[i].layer] += sums[0][i];
      own[taps_[i].layer] += sums[1][i];
    }
    for (std::size_t i = 0; i < layers_.size(); ++i) {
      noise.layers[i].sqnr_db = decibels(whole[i]);
      noise.layers[i].own_sqnr_db = decibels(own[i]);
    }
    return noise;
  }

 private:
  struct Tap {
    std::size_t layer = 0, position = 0;
  };

  bool agree(const std::vector<NodeId>& first, const std::vector<NodeId>& other) {
    for (std::size_t i = 0; i < std::min(first.size(), other.size()); ++i) {
      if (first_.varies(first[i]) != other_.varies(other[i])) return false;
      if (first_.varies(first[i]) && first_.value(first[i]).shape() != other_.value(other[i]).shape()) return false;
    }
    return true;
  }

  // Any other operand stays connected to what computes it.
  bool can_feed(int tensor, NodeId node) {
    const Tensor& operand = other_.subgraph().tensors[tensor];
    return other_.value(node).is_real() && !operand.is_variable && !is_complex(operand.type) &&
           (!operand.quantized() || qparams_of(operand));
  }

  void feed(int op, std::size_t position, NodeId exact) {
    Subgraph& subgraph = apart_.model.subgraphs[apart_.entry.subgraph];
    int& operand = subgraph.operators[op].inputs[position];
    feeds_.push_back({emitted(exact), factors_[operand]});
    subgraph.tensors.push_back(Tensor(subgraph.tensors[operand]));
    operand = static_cast<int>(subgraph.tensors.size()) - 1;
    subgraph.inputs.push_back(operand);
    Port& port = apart_.entry.inputs.emplace_back(output_port(apart_.model, apart_.entry.subgraph, operand));
    port.shape = port.shape_signature = first_.value(exact).shape();
  }

  int emitted(NodeId node) {
    const auto [found, is_new] = output_of_node_.try_emplace(node, static_cast<int>(emitted_.size()));
    if (is_new) emitted_.push_back(node);
    return found->second;
  }

  Prepared emitting(LoweredEntry rival) const {
    for (int i = 0; i < std::ssize(taps_); ++i) {
      emit_output(rival.value(rival.nodes.at(layers_[taps_[i].layer].other_op).outputs[taps_[i].position]), i);
    }
    return std::move(rival.prepared);
  }

  std::vector<int> unmatched() {
    std::vector<int> operators;
    for (const auto& [op, nodes] : first_.nodes) {
      if (std::ranges::any_of(nodes.outputs, [&](NodeId node) { return first_.varies(node); }) &&
          !std::ranges::binary_search(layers_, op, {}, &LayerNoise::op) &&
          !is_folded_preprocessing(first_.subgraph(), first_.subgraph().operators[op]) &&
          !quantization_facts(first_.prepared.model, first_.subgraph().operators[op]).changes_precision()) {
        operators.push_back(op);
      }
    }
    return operators;
  }

  LoweredEntry first_, other_;
  std::vector<ChannelFactors> factors_;
  Workload apart_;
  std::vector<int> sources_, other_sources_;
  std::vector<LayerNoise> layers_;
  std::vector<Tap> taps_;  // one for each of outputs_
  std::vector<Counterpart> outputs_, feeds_;
  std::vector<NodeId> emitted_;
  std::map<NodeId, int> output_of_node_;
};

}  // namespace

NoiseByLayer measure_layer_noise(const Model& model, const Model& other, const std::string& other_name,
                                 const RunSettings& settings, const Warn& warn, const StageProgress& progress) {
  Prepared reference = reference_on_data(model, settings, warn);
  try {
    const int subgraph = reference.entry.subgraph;
    Entry entry = entry_like(reference.entry, other, settings);
    std::vector<OperatorPair> pairs = match_operators(model, subgraph, other, entry.subgraph);
    const std::vector<bool> runs = operators_to_run(model, reference.entry);
    const std::vector<OperatorPair> all_pairs = pairs;
    std::erase_if(pairs, [&](OperatorPair pair) { return !runs[pair.op]; });
    for (const OperatorPair pair : pairs) {
      for (const int tensor : other.subgraphs[entry.subgraph].operators[pair.other_op].outputs) {
        if (tensor < 0 || other.subgraphs[entry.subgraph].tensors[tensor].type == TensorType::Resource) continue;
        entry.outputs.push_back(output_port(other, entry.subgraph, tensor));
      }
    }
    require_runnable(other, entry);
    Prepared rival = prepare({other, entry, reference.data});
    NoiseMeasurement measurement(std::move(reference), std::move(rival),
                                 find_channel_factors(model, subgraph, other, entry.subgraph, all_pairs));
    for (const OperatorPair pair : pairs) measurement.add(pair);
    return measurement.run(settings, progress);
  } catch (const Error& error) {
    if (error.code() == Code::Interrupted) throw;
    fail(error.code(), "against '{}': {}", other_name, error.message());
  }
}

std::vector<LayerNoise> worst_layers(const NoiseByLayer& noise) {
  constexpr std::size_t most_layers = 3;
  constexpr double harmless_db = 80;  // float32 sums in another order come to about 130
  std::vector<LayerNoise> worst = noise.layers;
  std::erase_if(worst, [&](const LayerNoise& layer) { return layer.own_sqnr_db.value_or(harmless_db) >= harmless_db; });
  std::ranges::stable_sort(worst, {}, &LayerNoise::own_sqnr_db);
  worst.resize(std::min(worst.size(), most_layers));
  return worst;
}

}  // namespace circlet
