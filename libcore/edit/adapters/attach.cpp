#include "edit/adapters/attach.h"

#include <algorithm>
#include <set>

#include "base/diagnostic.h"
#include "edit/adapters/dense_weights.h"
#include "edit/rewriting.h"
#include "model/adapted_layer.h"
#include "model/drop_unused.h"
#include "quantize/scheme/real_values.h"
#include "quantize/simulate/shared_weights.h"

namespace circlet {
namespace {

using adapted_layer::a_input, adapted_layer::b_input, adapted_layer::has_adapter;

// Whether the layer listed its absent bias, so that it can be left as it was.
constexpr std::string_view own_inputs_field = "own_inputs";

struct FactorTensors {
  Tensor a, b;
};

FactorTensors add_factor_buffers(Model& model, const MatchedAdapter& adapter) {
  const auto constant = [&](std::string_view suffix, Shape shape, const std::vector<float>& values) {
    return Tensor{.name = adapter.weights->name + std::string(suffix),
                  .shape = std::move(shape),
                  .buffer = add_buffer(model, Bytes(values))};
  };
  const Adapters::Factors& factors = *adapter.factors;
  const Shape shape = factors.weights_shape();
  return {constant(a_suffix, {factors.rank, shape[1]}, factors.a),
          constant(b_suffix, {shape[0], factors.rank}, factors.b)};
}

void give_adapter_to(Model& model, const DenseWeights& weights, const FactorTensors& factors, const Adapters& all) {
  Subgraph& subgraph = model.subgraphs[weights.stored.subgraph];
  const auto a = static_cast<int>(subgraph.tensors.size());
  subgraph.tensors.insert(subgraph.tensors.end(), {factors.a, factors.b});
  for (const ConstantUse& use : weights.readers) {
    Operator& op = subgraph.operators[use.op];
    if (has_adapter(op)) fail(Code::BadAdapter, "'{}' has two adapters for '{}'", all.source, weights.name);
    op.options2.fields.push_back({adapted_layer::alpha_field, double{all.alpha}});
    op.options2.fields.push_back({own_inputs_field, std::int64_t{std::ssize(op.inputs)}});
    op.inputs.resize(adapted_layer::own_inputs, -1);
    op.inputs.insert(op.inputs.end(), {a, a + 1});
  }
}

// For each of those weights, the tensors that other signatures have for them.
std::multimap<TensorRef, TensorRef> copies_of_weights(const Model& model, int entry,
                                                      std::span<const MatchedAdapter> adapters) {
  std::vector<ConstantUse> readers;
  for (const MatchedAdapter& adapter : adapters) {
    readers.insert(readers.end(), adapter.weights->readers.begin(), adapter.weights->readers.end());
  }
  Model split = model;
  std::multimap<TensorRef, TensorRef> copies;
  for (const Sharer& sharer : find_sharers(model, split, entry, readers, {})) {
    for (const auto& [copy, source] : sharer.sources) copies.emplace(source, copy);
  }
  return copies;
}

}  // namespace

bool has_adapters(const Model& model) {
  return std::ranges::any_of(model.subgraphs,
                             [](const Subgraph& each) { return std::ranges::any_of(each.operators, has_adapter); });
}

void attach_adapters(Model& model, const Adapters& adapters) {
  const std::vector<DenseWeights> all = find_dense_weights(model);
  std::map<TensorRef, const DenseWeights*> by_tensor;
  for (const DenseWeights& weights : all) by_tensor[weights.stored] = &weights;
  for (const auto& [entry, matched] : match_adapters(model, all, adapters)) {
    const std::multimap<TensorRef, TensorRef> copies = copies_of_weights(model, entry, matched);
    for (const MatchedAdapter& adapter : matched) {
      const FactorTensors factors = add_factor_buffers(model, adapter);
      give_adapter_to(model, *adapter.weights, factors, adapters);
      for (auto [copy, end] = copies.equal_range(adapter.weights->stored); copy != end; ++copy) {
        const auto found = by_tensor.find(copy->second);
        if (found != by_tensor.end()) give_adapter_to(model, *found->second, factors, adapters);
      }
    }
  }
}

Model with_adapters(Model model, const std::optional<std::string>& path) {
  if (path && !has_adapters(model)) attach_adapters(model, read_adapters(*path));
  return model;
}

Adapters attached_adapters(const Model& model) {
  Adapters adapters;
  for (const Subgraph& subgraph : model.subgraphs) {
    for (const Operator& op : subgraph.operators) {
      if (!has_adapter(op)) continue;
      const Tensor &a = subgraph.tensors[op.inputs[a_input]], &b = subgraph.tensors[op.inputs[b_input]];
      const auto [layer, is_new] = adapters.layers.try_emplace(a.name.substr(0, a.name.size() - a_suffix.size()));
      if (is_new) layer->second = {a.shape[0], real_elements(model, a), real_elements(model, b)};
      adapters.alpha = static_cast<float>(adapted_layer::alpha_of(op));
    }
  }
  return adapters;
}

void detach_adapters(Model& model) {
  std::vector<bool> kept_buffers(model.buffers.size(), true);
  for (int index = 0; index < std::ssize(model.subgraphs); ++index) {
    Subgraph& subgraph = model.subgraphs[index];
    std::vector<bool> kept(subgraph.tensors.size(), true);
    for (Operator& op : subgraph.operators) {
      if (!has_adapter(op)) continue;
      for (const int factor : {op.inputs[a_input], op.inputs[b_input]}) {
        kept[factor] = false;
        kept_buffers[subgraph.tensors[factor].buffer] = false;
      }
      op.inputs.resize(op.options2.integer(own_inputs_field));
      op.options2.fields.resize(op.options2.fields.size() - 2);
    }
    keep_tensors(model, index, kept);
  }
  keep_buffers(model, kept_buffers);
}

std::vector<ConstantUse> adapter_uses(const Model& model, int entry_subgraph, std::span<const ConstantUse> selected) {
  std::set<TensorRef> factors;
  for (const ConstantUse& use : selected) {
    const Operator& op = model.subgraphs[use.subgraph].operators[use.op];
    if (!has_adapter(op) || use.position == 0 || use.is_bias) continue;
    if (use.trained_units) {
      fail(Code::BadSelector, "an adapter changes all the units of {}: select it without a rank",
           operator_label(model, use.subgraph, use.op));
    }
    for (const int position : {a_input, b_input}) factors.insert({use.subgraph, op.inputs[position]});
  }
  std::vector<ConstantUse> uses = find_constant_uses(model, entry_subgraph);
  std::erase_if(uses, [&](const ConstantUse& use) { return !factors.contains(use.stored()); });
  if (uses.empty()) fail(Code::NothingTrains, "nothing trains: none of the selected layers has an adapter");
  return uses;
}

}  // namespace circlet
