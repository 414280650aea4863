#include "edit/adapters/dense_weights.h"

#include <set>

#include "base/diagnostic.h"
#include "data/files/words.h"
#include "model/quant_params.h"
#include "quantize/simulate/shared_weights.h"
#include "select/split_constants.h"

namespace circlet {
namespace {

const Tensor& tensor_of_weights(const Model& model, const DenseWeights& weights) {
  return model.subgraphs[weights.stored.subgraph].tensors[weights.stored.tensor];
}

struct SubgraphReads {
  std::vector<int> counts, stored_sources;
};

std::string_view obstacle_to_adapting(const Model& model, const DenseWeights& weights, const SubgraphReads& reads) {
  const Tensor& tensor = tensor_of_weights(model, weights);
  if (tensor.sparsity) return "are sparse";
  if (tensor.shape.size() != 2 || element_count(tensor.shape) == 0) return "are no matrix";
  if (!is_float(tensor.type) && !is_coarse(tensor.type)) return "have codes of more than 16 bits";
  if (tensor.compression != 0) return "are compressed";
  if (reads.counts[weights.stored.tensor] != std::ssize(weights.readers)) return "are also read by another operator";
  for (const ConstantUse& use : weights.readers) {
    const Operator& op = model.subgraphs[use.subgraph].operators[use.op];
    if (op.options.integer("weights_format") != 0) return "are shuffled";
    if (reads.stored_sources[op.inputs[1]] != use.tensor) return "are rounded by an operator";
  }
  return {};
}

// Signatures may have one name for the weights that they share.
void make_names_unique(const Model& model, std::vector<DenseWeights>& all) {
  struct Bearers {
    std::set<std::uint32_t> buffers;
    std::set<int> entries;
    std::size_t count = 0;
  };
  std::map<std::string, Bearers> by_name;
  for (const DenseWeights& weights : all) {
    Bearers& bearers = by_name[weights.name];
    bearers.buffers.insert(tensor_of_weights(model, weights).buffer);
    bearers.entries.insert(weights.entry);
    ++bearers.count;
  }
  for (DenseWeights& weights : all) {
    const Bearers& bearers = by_name[weights.name];
    if (!weights.name.empty() && bearers.buffers.size() == 1 && bearers.entries.size() == bearers.count) continue;
    weights.name += fmt::format("#{}:{}", weights.stored.subgraph, weights.stored.tensor);
  }
}

}  // namespace

std::vector<DenseWeights> find_dense_weights(const Model& model) {
  std::vector<DenseWeights> all;
  std::map<TensorRef, std::size_t> numbers;
  for (const int entry : entry_subgraphs(model)) {
    for (const ConstantUse& use : find_constant_uses(model, entry)) {
      const Subgraph& subgraph = model.subgraphs[use.subgraph];
      if (use.position != 1 || model.type_of(subgraph.operators[use.op]) != "FULLY_CONNECTED") continue;
      const std::string& name = subgraph.tensors[use.tensor].name;
      const auto [number, is_new] = numbers.try_emplace(use.stored(), all.size());
      if (is_new) all.push_back({is_utf8(name) ? name : "", entry, use.stored()});
      if (all[number->second].entry == entry) all[number->second].readers.push_back(use);
    }
  }
  std::map<int, SubgraphReads> reads;
  for (DenseWeights& weights : all) {
    const Subgraph& subgraph = model.subgraphs[weights.stored.subgraph];
    const auto [found, is_new] = reads.try_emplace(weights.stored.subgraph);
    if (is_new) found->second = {count_reads(model, subgraph), stored_sources(model, subgraph)};
    weights.obstacle = obstacle_to_adapting(model, weights, found->second);
  }
  make_names_unique(model, all);
  return all;
}

std::map<int, std::vector<MatchedAdapter>> match_adapters(const Model& model, std::span<const DenseWeights> all,
                                                          const Adapters& adapters) {
  std::map<std::string_view, const DenseWeights*> by_name;
  for (const DenseWeights& weights : all) by_name.try_emplace(weights.name, &weights);
  std::map<int, std::vector<MatchedAdapter>> matched;
  for (const auto& [name, factors] : adapters.layers) {
    const auto found = by_name.find(name);
    if (found == by_name.end()) {
      fail(Code::BadAdapter, "'{}' has an adapter for '{}', and no dense layer of the model has weights of that name",
           adapters.source, name);
    }
    const DenseWeights& weights = *found->second;
    if (!weights.obstacle.empty()) {
      fail(Code::BadAdapter, "'{}' has an adapter for the weights '{}', which {}", adapters.source, name,
           weights.obstacle);
    }
    if (const Shape& shape = tensor_of_weights(model, weights).shape; shape != factors.weights_shape()) {
      fail(Code::BadAdapter, "'{}' has an adapter for weights of {}, but '{}' has the shape {}", adapters.source,
           to_string(factors.weights_shape()), name, to_string(shape));
    }
    matched[weights.entry].push_back({&weights, &factors});
  }
  return matched;
}

}  // namespace circlet
