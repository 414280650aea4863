#include "select/decoder_ties.h"

#include <algorithm>
#include <array>
#include <map>

#include "quantize/scheme/block_scales.h"
#include "select/split_constants.h"

namespace circlet {
namespace {

bool is_merged(const Model& model, const ConstantUse& use) {
  return is_uniform(model, model.subgraphs[use.subgraph].tensors[use.tensor]);
}

// Of two tensors over one buffer.
bool are_same_weights(const Model& model, const Subgraph& subgraph, const Tensor& a, const Tensor& b) {
  if (a.type != b.type || a.shape != b.shape || a.sparsity || b.sparsity || a.has_scales() != b.has_scales())
    return false;
  if (!a.has_scales()) return true;
  const ChannelQuantParams first = channel_qparams(with_block_scales(model, subgraph, a));
  const ChannelQuantParams second = channel_qparams(with_block_scales(model, subgraph, b));
  return first.run == second.run && first.qparams_list == second.qparams_list;
}

// The uses, each naming the first tensor that has its weights.
std::vector<ConstantUse> by_first_tensor(const Model& model, std::span<const ConstantUse> uses) {
  std::vector<ConstantUse> renamed(uses.begin(), uses.end());
  std::map<std::pair<int, std::uint32_t>, int> first_by_buffer;
  for (ConstantUse& use : renamed) {
    const Subgraph& subgraph = model.subgraphs[use.subgraph];
    if (subgraph.operators[use.op].inputs[use.position] != use.tensor || is_merged(model, use)) continue;
    const Tensor& tensor = subgraph.tensors[use.tensor];
    const int first = first_by_buffer.try_emplace({use.subgraph, tensor.buffer}, use.tensor).first->second;
    if (first != use.tensor && are_same_weights(model, subgraph, subgraph.tensors[first], tensor)) use.tensor = first;
  }
  return renamed;
}

}  // namespace

std::vector<ConstantUse> select_decoder_uses(const Model& model, int entry_subgraph, std::span<const ConstantUse> uses,
                                             const Selection& selection) {
  Selection tying = selection;
  tying.tie_shared_constants = true;
  const auto place_of = [](const ConstantUse& use) { return std::array{use.subgraph, use.op, use.position}; };
  std::map<std::array<int, 3>, std::optional<UnitRange>> chosen;
  for (const ConstantUse& use : select_uses(model, entry_subgraph, by_first_tensor(model, uses), tying)) {
    if (!is_merged(model, use)) chosen[place_of(use)] = use.trained_units;
  }
  for (const ConstantUse& use : select_uses(model, entry_subgraph, uses, selection)) {
    if (is_merged(model, use)) chosen[place_of(use)] = use.trained_units;
  }
  std::vector<ConstantUse> selected;
  for (const ConstantUse& use : uses) {
    const auto found = chosen.find(place_of(use));
    if (found != chosen.end()) selected.emplace_back(use).trained_units = found->second;
  }
  return selected;
}

std::vector<TensorRef> split_decoder_constants(Model& model, std::span<const ConstantUse> trained, bool ties_all) {
  const std::vector<ConstantUse> renamed = by_first_tensor(model, trained);
  std::vector<ConstantUse> tied, merged;
  for (std::size_t i = 0; i < renamed.size(); ++i) {
    const ConstantUse& use = renamed[i];
    if (use.tensor != trained[i].tensor)
      model.subgraphs[use.subgraph].operators[use.op].inputs[use.position] = use.tensor;
    (is_merged(model, use) ? merged : tied).push_back(use);
  }
  std::vector<TensorRef> parameters = split_constants(model, tied, /*tie=*/true);
  for (const TensorRef& parameter : split_constants(model, merged, ties_all)) parameters.push_back(parameter);
  return parameters;
}

}  // namespace circlet
