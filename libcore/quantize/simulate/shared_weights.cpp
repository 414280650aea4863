#include "quantize/simulate/shared_weights.h"

#include <cmath>
#include <set>
#include <tuple>

#include "base/diagnostic.h"
#include "quantize/scheme/real_values.h"
#include "select/split_constants.h"

namespace circlet {
namespace {

constexpr Index no_anchor = -1;

const Tensor& stored_tensor(const Model& model, const ConstantUse& use) {
  return model.subgraphs[use.subgraph].tensors[use.tensor];
}

// Where an operator stands in its network, in terms that hold across signatures: its type, and the buffer of its own
// weights or else of the last ones on the longest path to it, which tells a residual network's sums apart.
using Station = std::pair<std::string_view, Index>;

// What runs when one entry subgraph does.
class Network {
 public:
  Network(const Model& model, int entry) : uses(find_constant_uses(model, entry)), model_(model) {
    std::map<std::pair<int, int>, Index> weights;
    stations_[entry];
    for (const ConstantUse& use : uses) {
      stations_[use.subgraph];
      const Tensor& tensor = stored_tensor(model, use);
      if (use.is_parameter && !use.is_bias && !is_uniform(model, tensor)) {
        weights.try_emplace({use.subgraph, use.op}, tensor.buffer);
      }
    }
    for (auto& [index, stations] : stations_) {
      const Subgraph& subgraph = model.subgraphs[index];
      std::vector<Anchor> anchors(subgraph.tensors.size());
      for (const Operator& op : subgraph.operators) {
        const auto own = weights.find({index, static_cast<int>(stations.size())});
        Anchor anchor;
        for (const int input : op.inputs) {
          if (input >= 0 && anchors[input].layers > anchor.layers) anchor = anchors[input];
        }
        if (own != weights.end()) anchor = {own->second, anchor.layers + 1};
        for (const int output : op.outputs) {
          if (output >= 0) anchors[output] = anchor;
        }
        stations.emplace_back(model.type_of(op), anchor.buffer);
      }
    }
  }

  bool runs(int subgraph) const { return stations_.contains(subgraph); }

  // A quantized bias has other bytes wherever its input has another scale, so its buffer is no part of its role.
  using Role = std::tuple<Station, int, Index>;
  Role role_of(const ConstantUse& use) const {
    const Tensor& tensor = stored_tensor(model_, use);
    const Index buffer = use.is_bias && is_integer(tensor.type) ? no_anchor : Index{tensor.buffer};
    return {stations_.at(use.subgraph)[use.op], use.position, buffer};
  }

  // The free ranges, by the station that computes each and how many such came before.
  std::map<std::pair<Station, int>, int> ranges_by_station(const FreeScales& scales) const {
    std::map<std::pair<Station, int>, int> ranges;
    std::map<Station, int> counts;
    const std::vector<Operator>& operators = model_.subgraphs[scales.subgraph].operators;
    for (std::size_t op = 0; op < operators.size(); ++op) {
      const Station station = stations_.at(scales.subgraph)[op];
      const int earlier = counts[station]++;
      if (station.second == no_anchor || operators[op].outputs.empty() || operators[op].outputs[0] < 0) continue;
      const int slot = scales.range_of({scales.subgraph, operators[op].outputs[0]});
      if (slot != FreeScales::fixed) ranges[{station, earlier}] = slot;
    }
    return ranges;
  }

  const std::vector<ConstantUse> uses;

 private:
  struct Anchor {
    Index buffer = no_anchor;
    int layers = 0;  // with weights, on the way there
  };

  const Model& model_;
  std::map<int, std::vector<Station>> stations_;  // by subgraph and operator
};

// The same bytes, or the same numbers with other scales.
bool hold_alike(const Model& model, const Tensor& a, const Tensor& b) {
  if (element_count(a.shape) != element_count(b.shape) || a.sparsity.has_value() != b.sparsity.has_value())
    return false;
  if (a.buffer == b.buffer) return a.type == b.type;
  if (!a.quantized() || !b.quantized() || a.sparsity) return false;
  const float step = std::max(std::ranges::max(a.quantization->scale), std::ranges::max(b.quantization->scale));
  return std::ranges::equal(real_elements(model, a), real_elements(model, b),
                            [&](float x, float y) { return std::abs(x - y) <= step + 1e-6F * std::abs(x); });
}

class SharerFinder {
 public:
  SharerFinder(const Model& model, Model& split, int subgraph, std::span<const ConstantUse> trained)
      : model_(model), split_(split), subgraph_(subgraph), own_(model, subgraph) {
    for (const ConstantUse& use : trained) trained_.emplace(use.subgraph, use.op, use.position);
    for (const ConstantUse& use : own_.uses) {
      by_role_[own_.role_of(use)].push_back(use);
      if (use.is_parameter) by_buffer_[stored_tensor(model, use).buffer].push_back(use);
    }
  }

  Sharer find(int entry, const FreeScales& own_scales) {
    const Network other(model_, entry);
    std::map<Network::Role, std::vector<ConstantUse>> by_role;
    for (const ConstantUse& use : other.uses) {
      if (!own_.runs(use.subgraph)) by_role[other.role_of(use)].push_back(use);
    }
    std::map<std::pair<TensorRef, TensorRef>, std::vector<ConstantUse>> followers;  // by constant and source
    for (const auto& [role, uses] : by_role) {
      for (std::size_t nth = 0; nth < uses.size(); ++nth) {
        std::vector<ConstantUse> twins = twins_of(uses[nth], role);
        if (twins.size() == uses.size()) twins = std::vector{twins[nth]};
        if (const auto source = source_among(twins, uses[nth])) {
          followers[{uses[nth].stored(), *source}].push_back(uses[nth]);
        }
      }
    }
    Sharer sharer;
    for (const auto& [link, uses] : followers) sharer.sources[constant_for(uses)] = link.second;
    match_ranges(sharer, other, entry, own_scales);
    return sharer;
  }

 private:
  // The uses of the same constant in the trained network: those in the same role, if there are any.
  std::vector<ConstantUse> twins_of(const ConstantUse& use, const Network::Role& role) {
    const Tensor& tensor = stored_tensor(model_, use);
    std::vector<ConstantUse> twins = by_role_[role];
    if (twins.empty() && !is_uniform(model_, tensor)) twins = by_buffer_[tensor.buffer];
    std::erase_if(twins,
                  [&](const ConstantUse& twin) { return !hold_alike(model_, tensor, stored_tensor(model_, twin)); });
    return twins;
  }

  std::optional<TensorRef> source_among(std::span<const ConstantUse> twins, const ConstantUse& use) const {
    std::set<std::optional<TensorRef>> sources;
    for (const ConstantUse& twin : twins) {
      const bool trains = trained_.contains({twin.subgraph, twin.op, twin.position});
      sources.insert(trains ? std::optional(tensor_after_split(split_, twin)) : std::nullopt);
    }
    if (sources.size() > 1) {
      fail(Code::BadSelector,
           "{} is shared with {} operators of subgraph {}, whose copies would come apart in training, and it cannot "
           "follow them all; train all of them with @shared_constants tie, or freeze them",
           tensor_label(model_, use.subgraph, use.tensor), twins.size(), subgraph_);
    }
    return sources.empty() ? std::nullopt : *sources.begin();
  }

  // One that only these uses read.
  TensorRef constant_for(std::span<const ConstantUse> uses) {
    const TensorRef stored = uses[0].stored();
    auto [reads, is_new] = reads_.try_emplace(stored.subgraph);
    if (is_new) reads->second = count_reads(model_, model_.subgraphs[stored.subgraph]);
    return reads->second[stored.tensor] == std::ssize(uses) ? stored : split_constants(split_, uses, true)[0];
  }

  void match_ranges(Sharer& sharer, const Network& other, int subgraph, const FreeScales& own_scales) const {
    Entry entry{subgraph};
    for (const int output : model_.subgraphs[subgraph].outputs) entry.outputs.emplace_back().tensor = output;
    std::vector<TensorRef> changing;
    changing.reserve(sharer.sources.size());
    for (const auto& [constant, source] : sharer.sources) changing.push_back(constant);
    sharer.scales = find_free_scales(split_, entry, changing);
    sharer.source_ranges.assign(sharer.scales.ranges.size(), FreeScales::fixed);
    if (sharer.scales.ranges.empty() || own_scales.ranges.empty()) return;
    const auto own_ranges = own_.ranges_by_station(own_scales);
    for (const auto& [station, slot] : other.ranges_by_station(sharer.scales)) {
      if (const auto own = own_ranges.find(station); own != own_ranges.end()) sharer.source_ranges[slot] = own->second;
    }
  }

  const Model& model_;
  Model& split_;
  int subgraph_;
  Network own_;
  std::set<std::tuple<int, int, int>> trained_;  // by subgraph, operator and position
  std::map<Network::Role, std::vector<ConstantUse>> by_role_;
  std::map<Index, std::vector<ConstantUse>> by_buffer_;
  std::map<int, std::vector<int>> reads_;
};

// The tensors whose readers were all turned to another that has the same weights. They keep to its buffer.
Sharer find_joined(const Model& split, std::span<const ConstantUse> trained, const FreeScales& scales) {
  Sharer joined{.scales = {.subgraph = scales.subgraph, .is_free_constant = scales.is_free_constant}};
  std::map<int, std::vector<int>> reads;
  for (const ConstantUse& use : trained) {
    const TensorRef source = tensor_after_split(split, use);
    if (source == use.stored()) continue;
    const auto [counts, is_new] = reads.try_emplace(use.subgraph);
    if (is_new) counts->second = count_reads(split, split.subgraphs[use.subgraph]);
    if (counts->second[use.tensor] == 0) joined.sources[use.stored()] = source;
  }
  return joined;
}

}  // namespace

std::vector<int> entry_subgraphs(const Model& model) {
  std::set<int> entries{0};
  for (const Signature& signature : model.signatures) entries.insert(static_cast<int>(signature.subgraph));
  return {entries.begin(), entries.end()};
}

std::vector<Sharer> find_sharers(const Model& model, Model& split, int subgraph, std::span<const ConstantUse> trained,
                                 const FreeScales& scales) {
  std::vector<int> others = entry_subgraphs(model);
  std::erase(others, subgraph);
  std::vector<Sharer> sharers;
  if (Sharer joined = find_joined(split, trained, scales); !joined.sources.empty())
    sharers.push_back(std::move(joined));
  if (others.empty()) return sharers;
  SharerFinder finder(model, split, subgraph, trained);
  for (const int other : others) sharers.push_back(finder.find(other, scales));
  return sharers;
}

}  // namespace circlet
