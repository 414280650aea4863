#include "select/decoder.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/diagnostic.h"
#include "base/limits.h"
#include "model/calls.h"
#include "model/producers.h"
#include "select/causal_mask.h"

namespace circlet {
namespace {

// Nothing unless the operator is a composite with a decomposition.
std::optional<int> decomposition_of(const Model& model, const Operator& op) {
  if (model.type_of(op) != "STABLEHLO_COMPOSITE") return std::nullopt;
  const std::vector<SubgraphCall> calls = calls_of(op);
  if (calls.size() != 1 || calls[0].subgraph < 0 || calls[0].subgraph >= std::ssize(model.subgraphs)) return {};
  const Subgraph& called = model.subgraphs[calls[0].subgraph];
  if (called.inputs.size() != op.inputs.size() || called.outputs.size() != op.outputs.size()) return std::nullopt;
  return static_cast<int>(calls[0].subgraph);
}

// Composites take operands that only a GPU's kernels read, and their decompositions do not.
class InputReads {
 public:
  explicit InputReads(const Model& model) : model_(model) {}

  // For each input of a subgraph, whether an output depends on it.
  const std::vector<bool>& of(int index, int depth = 0) {
    const Subgraph& subgraph = model_.subgraphs[index];
    const auto [known, is_new] = reads_.try_emplace(index, subgraph.inputs.size(), true);
    if (!is_new || depth >= limits::subgraph_nesting) return known->second;
    std::set<int> read(subgraph.outputs.begin(), subgraph.outputs.end());
    for (auto op = subgraph.operators.rbegin(); op != subgraph.operators.rend(); ++op) {
      if (std::ranges::none_of(op->outputs, [&](int output) { return read.contains(output); })) continue;
      const std::optional<int> called = decomposition_of(model_, *op);
      for (std::size_t i = 0; i < op->inputs.size(); ++i) {
        if (!called || of(*called, depth + 1)[i]) read.insert(op->inputs[i]);
      }
    }
    for (std::size_t i = 0; i < subgraph.inputs.size(); ++i) known->second[i] = read.contains(subgraph.inputs[i]);
    return known->second;
  }

 private:
  const Model& model_;
  std::map<int, std::vector<bool>> reads_;
};

// Follows a subgraph's tensors back to where they come from.
class Origins {
 public:
  Origins(const Model& model, int index)
      : model_(model), subgraph_(model.subgraphs[index]), producers_(find_producers(subgraph_)) {}

  const Operator* writer(int tensor) const {
    return tensor >= 0 && producers_[tensor] >= 0 ? &subgraph_.operators[producers_[tensor]] : nullptr;
  }

  // The positions of the integer inputs that these tensors are computed from, by way of integers alone.
  std::set<int> integer_inputs(std::vector<int> pending) const {
    std::set<int> seen, inputs;
    while (!pending.empty()) {
      const int tensor = pending.back();
      pending.pop_back();
      if (tensor < 0 || !holds_indexes(subgraph_.tensors[tensor]) || !seen.insert(tensor).second) continue;
      if (const Operator* op = writer(tensor)) pending.insert(pending.end(), op->inputs.begin(), op->inputs.end());
      if (const std::optional<int> input = input_position(tensor)) inputs.insert(*input);
    }
    return inputs;
  }

  // The cache that this output is: an input with one place overwritten, here or within a composite.
  std::optional<Decoder::Cache> cache_behind(int output, int depth = 0) const {
    const int tensor = subgraph_.outputs[output];
    const Operator* op = writer(tensor);
    if (op == nullptr) return std::nullopt;
    std::optional<Decoder::Cache> within;  // among the operator's own operands
    if (model_.type_of(*op) == "DYNAMIC_UPDATE_SLICE") {
      within = overwritten_place(*op);
    } else if (const std::optional<int> called = decomposition_of(model_, *op);
               called && depth < limits::subgraph_nesting) {
      const auto result = static_cast<int>(std::ranges::find(op->outputs, tensor) - op->outputs.begin());
      within = Origins(model_, *called).cache_behind(result, depth + 1);
    }
    if (!within) return std::nullopt;
    const std::optional<int> input = input_position(op->inputs[within->input]);
    if (!input || within->axis >= std::ssize(subgraph_.tensors[subgraph_.inputs[*input]].shape)) return std::nullopt;
    return Decoder::Cache{*input, output, within->axis};
  }

  // The rows of the largest constant table in which this input is looked up; 0 if there is none.
  Index table_rows(int input) const {
    Index rows = 0;
    for (const Operator& op : subgraph_.operators) {
      const bool is_gather = model_.type_of(op) == "GATHER";
      if (op.inputs.size() != 2 || (!is_gather && model_.type_of(op) != "EMBEDDING_LOOKUP")) continue;
      const int table = op.inputs[is_gather ? 0 : 1];
      if (!is_stored(table) || subgraph_.tensors[table].shape.size() != 2) continue;
      if (integer_inputs({op.inputs[is_gather ? 1 : 0]}).contains(input)) {
        rows = std::max(rows, subgraph_.tensors[table].shape[0]);
      }
    }
    return rows;
  }

 private:
  static bool holds_indexes(const Tensor& tensor) {
    return tensor.type == TensorType::Int32 || tensor.type == TensorType::Int64;
  }

  std::optional<int> input_position(int tensor) const {
    const auto found = std::ranges::find(subgraph_.inputs, tensor);
    if (found == subgraph_.inputs.end()) return std::nullopt;
    return static_cast<int>(found - subgraph_.inputs.begin());
  }

  // A constant, as it is or behind the operator that decodes it.
  bool is_stored(int tensor) const {
    if (const Operator* op = writer(tensor); op != nullptr && op->inputs.size() == 1) tensor = op->inputs[0];
    return tensor >= 0 && !model_.data_of(subgraph_.tensors[tensor]).empty();
  }

  std::optional<Decoder::Cache> overwritten_place(const Operator& op) const {
    if (op.inputs.size() != 3 || op.inputs[0] < 0 || op.inputs[1] < 0) return std::nullopt;
    const std::optional<int> axis =
        axis_of_places(subgraph_.tensors[op.inputs[0]].shape, subgraph_.tensors[op.inputs[1]].shape);
    return axis ? std::optional(Decoder::Cache{.axis = *axis}) : std::nullopt;
  }

  const Model& model_;
  const Subgraph& subgraph_;
  std::vector<int> producers_;
};

// Of the outputs that are no caches, the one with a score for each row of the table at each of the tokens.
std::optional<int> find_logits(const Model& model, const Origins& origins, const Decoder& decoder, Index rows) {
  const Index tokens = element_count(decoder.entry.inputs[decoder.tokens_input].shape);
  for (int output = 0; output < std::ssize(decoder.entry.outputs); ++output) {
    const Port& port = decoder.entry.outputs[output];
    const Operator* writer = origins.writer(port.tensor);
    if (writer == nullptr || model.type_of(*writer) == "SOFTMAX" || !port.takes_reals()) continue;
    if (rows < 2 || port.shape.empty() || port.shape.back() != rows) continue;
    if (element_count(port.shape) == element_count(Shape{tokens, rows}) &&
        std::ranges::count(decoder.caches, output, &Decoder::Cache::output) == 0) {
      return output;
    }
  }
  return std::nullopt;
}

bool find_tokens_and_logits(const Model& model, const Origins& origins, Decoder& decoder) {
  for (int input = 0; input < std::ssize(decoder.entry.inputs); ++input) {
    const Port& port = decoder.entry.inputs[input];
    if (input == decoder.positions_input || port.takes_reals()) continue;
    decoder.tokens_input = input;
    decoder.vocabulary = origins.table_rows(input);
    if (const std::optional<int> logits = find_logits(model, origins, decoder, decoder.vocabulary)) {
      decoder.logits_output = *logits;
      return true;
    }
  }
  return false;
}

std::optional<Decoder> as_plain_decoder(const Model& model, Entry entry) {
  if (entry.inputs.size() != 1 || entry.inputs[0].takes_reals()) return std::nullopt;
  const Shape shape = entry.inputs[0].shape;
  if (shape.size() != 2 || shape[0] != 1 || shape[1] < 2) return std::nullopt;
  const Origins origins(model, entry.subgraph);
  Decoder decoder{.entry = std::move(entry), .context = shape[1]};
  // An encoder that fills in masked words has the same ports.
  if (!find_tokens_and_logits(model, origins, decoder) || !has_causal_mask(model, decoder.context)) return std::nullopt;
  return decoder;
}

// Fills in the caches, the context, and the input that says where they are written.
bool find_caches(const Origins& origins, Decoder& decoder) {
  const Entry& entry = decoder.entry;
  for (int output = 0; output < std::ssize(entry.outputs); ++output) {
    const std::optional<Decoder::Cache> cache = origins.cache_behind(output);
    if (!cache) continue;
    const Index places = entry.inputs[cache->input].shape[cache->axis];
    decoder.context = decoder.caches.empty() ? places : std::min(decoder.context, places);
    decoder.caches.push_back(*cache);
    for (const int input : origins.integer_inputs(origins.writer(entry.outputs[output].tensor)->inputs)) {
      if (element_count(entry.inputs[input].shape) == 1) decoder.positions_input = input;
    }
  }
  return decoder.positions_input.has_value();
}

bool is_mask_input(const Decoder& decoder, const Port& port) {
  const auto fits = [&](const Decoder::Cache& cache) {
    const Index places = decoder.entry.inputs[cache.input].shape[cache.axis];
    return !port.shape.empty() && port.shape.back() == places && element_count(port.shape) == places;
  };
  return (is_float(port.type) || port.type == TensorType::Bool) && std::ranges::any_of(decoder.caches, fits);
}

// Leaves in `fault` what keeps a decoder from running.
std::optional<Decoder> as_cached_decoder(const Model& model, Entry entry, bool is_named_decode, std::string& fault) {
  if (entry.inputs.size() < 3 || entry.outputs.size() < 2) return std::nullopt;
  const Origins origins(model, entry.subgraph);
  Decoder decoder{.entry = std::move(entry)};
  if (!find_caches(origins, decoder)) return std::nullopt;
  if (!find_tokens_and_logits(model, origins, decoder)) {
    if (is_named_decode) {
      fault =
          "does not go from a token to logits, as when it has a separate embedder; export it with its table of "
          "embeddings inside";
    }
    return std::nullopt;
  }
  if (element_count(decoder.entry.inputs[decoder.tokens_input].shape) != 1) return std::nullopt;
  InputReads reads(model);
  for (int input = 0; input < std::ssize(decoder.entry.inputs); ++input) {
    if (input == decoder.tokens_input || input == decoder.positions_input) continue;
    if (std::ranges::count(decoder.caches, input, &Decoder::Cache::input) > 0) continue;
    const Port& port = decoder.entry.inputs[input];
    if (!is_mask_input(decoder, port)) {
      if (!reads.of(decoder.entry.subgraph)[input]) continue;
      fault = fmt::format("has the input '{}' of shape {}; expected only a token, its position, masks and caches",
                          port.signature_name.empty() ? port.name : port.signature_name, to_string(port.shape));
      return std::nullopt;
    }
    decoder.mask_inputs.push_back(input);
  }
  if (decoder.mask_inputs.size() > 1) {
    fault = "takes a second mask, and does not say how wide its sliding window is; export it without a ring buffer";
    return std::nullopt;
  }
  return decoder;
}

std::optional<Decoder> search_decoder(const Model& model, std::string& fault) {
  if (model.subgraphs.empty()) return std::nullopt;
  for (const Signature& signature : model.signatures) {
    const Entry entry = choose_entry(model, {.signature = signature.key});
    if (auto decoder = as_cached_decoder(model, entry, signature.key == "decode", fault)) return decoder;
  }
  if (auto decoder = as_cached_decoder(model, main_entry(model), false, fault)) return decoder;
  return as_plain_decoder(model, main_entry(model));
}

}  // namespace

std::optional<int> axis_of_places(const Shape& cache, const Shape& update) {
  if (cache.size() != update.size()) return std::nullopt;
  const auto axis = std::ranges::mismatch(cache, update).in1 - cache.begin();
  if (axis == std::ssize(cache) || cache[axis] < 2) return std::nullopt;
  Shape one_place = cache;
  one_place[axis] = 1;
  return one_place == update ? std::optional(static_cast<int>(axis)) : std::nullopt;
}

std::optional<Decoder> find_decoder(const Model& model) {
  std::string fault;
  std::optional<Decoder> decoder = search_decoder(model, fault);
  if (!decoder && !fault.empty()) fail(Code::NoDecoder, "the decoder {}", fault);
  return decoder;
}

std::optional<Decoder> find_supported_decoder(const Model& model) {
  std::string fault;
  return search_decoder(model, fault);
}

Entry sequence_entry(const Decoder& decoder, Index positions) {
  if (decoder.caches.empty()) positions = decoder.context;
  Port tokens = decoder.entry.inputs[decoder.tokens_input], logits = decoder.entry.outputs[decoder.logits_output];
  tokens.shape = tokens.shape_signature = {1, positions};
  logits.shape = logits.shape_signature = {1, positions, decoder.vocabulary};
  return {.subgraph = decoder.entry.subgraph,
          .inputs = {std::move(tokens)},
          .outputs = {std::move(logits)},
          .positions = positions};
}

Entry stored_entry(const Model& model, const Entry& sequence) {
  const auto signature =
      std::ranges::find(model.signatures, static_cast<std::uint32_t>(sequence.subgraph), &Signature::subgraph);
  Entry entry =
      signature == model.signatures.end() ? main_entry(model) : choose_entry(model, {.signature = signature->key});
  entry.outputs.clear();
  for (const Port& port : sequence.outputs) entry.outputs.push_back(output_port(model, entry.subgraph, port.tensor));
  return entry;
}

}  // namespace circlet
