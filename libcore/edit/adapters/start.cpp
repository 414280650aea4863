#include "edit/adapters/start.h"

#include <cmath>
#include <set>

#include "data/files/mix.h"
#include "edit/adapters/dense_weights.h"
#include "model/adapted_layer.h"
#include "select/decoder.h"

namespace circlet {
namespace {

constexpr Index most_adapter_rank = 1024;

Adapters::Factors first_factors(const Shape& weights, Index rank, std::uint64_t key) {
  Adapters::Factors factors{rank, std::vector<float>(rank * weights[1]), std::vector<float>(weights[0] * rank)};
  const float bound = 1 / std::sqrt(static_cast<float>(weights[1]));
  for (float& value : factors.a) value = bound * (2 * unit_fraction(mix_bits(key += golden_ratio)) - 1);
  return factors;
}

// The last matrix that the logits depend on.
std::optional<TensorRef> output_weights(const Model& model, const Decoder& decoder) {
  Entry logits = decoder.entry;
  logits.outputs = {decoder.entry.outputs[decoder.logits_output]};
  std::optional<TensorRef> last;
  for (const ConstantUse& use : needed_constant_uses(model, logits)) {
    const Shape& shape = model.subgraphs[use.subgraph].tensors[use.tensor].shape;
    if (use.is_parameter && shape.size() == 2 && std::ranges::min(shape) > 1) last = use.stored();
  }
  return last;
}

}  // namespace

std::map<std::string, Adapters::Factors> new_adapters(const Model& model, const EntryRequest& request,
                                                      const Selection& selection, Index rank, std::uint64_t seed,
                                                      const Warn& warn) {
  if (rank > most_adapter_rank) {
    fail(Code::LimitExceeded, "@lora takes a rank of at most {}, found {}", most_adapter_rank, rank);
  }
  const std::optional<Decoder> decoder = find_supported_decoder(model);
  const Entry entry = decoder ? decoder->entry : choose_entry(model, request);
  std::set<TensorRef> selected;
  for (const ConstantUse& use :
       select_uses(model, entry.subgraph, needed_constant_uses(model, entry, selection.rule), selection)) {
    if (!adapted_layer::has_adapter(model.subgraphs[use.subgraph].operators[use.op])) selected.insert(use.stored());
  }
  if (const auto last = decoder ? output_weights(model, *decoder) : std::nullopt) selected.erase(*last);

  std::map<std::string, Adapters::Factors> layers;
  for (const DenseWeights& weights : find_dense_weights(model)) {
    if (!selected.contains(weights.stored)) continue;
    const ConstantUse& use = weights.readers.front();
    if (weights.obstacle.empty()) {
      const std::uint64_t key = key_of_sample(seed, use.subgraph, use.op);
      layers[weights.name] = first_factors(model.subgraphs[use.subgraph].tensors[use.tensor].shape, rank, key);
      continue;
    }
    warn({Code::NoGradient,
          compose("{} gets no adapter, since its weights {}", operator_label(model, use.subgraph, use.op),
                  weights.obstacle),
          {use.subgraph, use.op},
          Severity::Warning});
  }
  return layers;
}

}  // namespace circlet
