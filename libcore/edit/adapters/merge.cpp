#include "edit/adapters/merge.h"

#include <algorithm>
#include <cmath>

#include "data/files/mix.h"
#include "edit/adapters/attach.h"
#include "edit/adapters/dense_weights.h"
#include "edit/adapters/merged_weights.h"
#include "format/metadata/metadata.h"
#include "format/metadata/stale_metadata.h"
#include "io/mapped_file.h"
#include "model/drop_unused.h"
#include "quantize/simulate/free_scales.h"
#include "quantize/simulate/layer_biases.h"
#include "quantize/simulate/normalize.h"
#include "select/replace_constants.h"

namespace circlet {
namespace {

constexpr std::string_view stowed_adapters_entry = "CIRCLET_ADAPTERS";
// The scales of 4-bit blocks take several times their codes' memory until they are stored.
constexpr std::size_t most_pending_scales = std::size_t{1} << 18;

FreeScales scales_free_to_merge(const Model& model, int subgraph, std::span<const MatchedAdapter> adapters) {
  Entry entry{subgraph};
  for (const int output : model.subgraphs[subgraph].outputs) entry.outputs.emplace_back().tensor = output;
  std::vector<TensorRef> changing;
  changing.reserve(adapters.size());
  for (const MatchedAdapter& adapter : adapters) changing.push_back(adapter.weights->stored);
  return find_free_scales(model, entry, changing);
}

void merge_into_entry(Model& model, int entry, std::span<const MatchedAdapter> matched, const Adapters& adapters) {
  const FreeScales scales = scales_free_to_merge(model, entry, matched);
  std::vector<NewConstant> pending;
  std::size_t pending_scales = 0;
  for (const auto& [weights, factors] : matched) {
    if (std::ranges::all_of(factors->b, [](float value) { return value == 0; })) continue;
    const TensorRef ref = weights->stored;
    const MergeOptions options{adapters.alpha, key_of_sample(~adapters.seed, ref.subgraph, ref.tensor),
                               scales.frees_constant(ref)};
    pending_scales += pending.emplace_back(merged_weights(model, ref, *factors, options)).qparams_list.size();
    release_mapped_pages();
    if (pending_scales < most_pending_scales) continue;
    set_constants(model, entry, pending);
    pending.clear();
    pending_scales = 0;
  }
  set_constants(model, entry, pending);
}

// An integer bias has the scales of its layer's input times those of its weights.
void recode_biases(const Model& before, Model& after) {
  std::vector<NewValues> biases;
  for (int index = 0; index < std::ssize(before.subgraphs); ++index) {
    for (const BiasedLayer& layer : find_biased_layers(before, before.subgraphs[index])) {
      const std::vector<QuantParams> from = layer.qparams_list(before.subgraphs[index]),
                                     to = layer.qparams_list(after.subgraphs[index]);
      if (from == to) continue;
      Tensor& bias = after.subgraphs[index].tensors[layer.bias];
      std::vector<std::int64_t> codes(element_count(bias.shape));
      decode(bias.type, after.data_of(bias).data(), std::span(codes));
      for (std::size_t unit = 0; unit < codes.size(); ++unit) {
        const std::size_t channel = unit % to.size();
        codes[unit] = std::llrint(static_cast<double>(codes[unit]) * from[channel].scale / to[channel].scale);
      }
      set_qparams(bias, to);
      biases.push_back({{index, layer.bias}, Bytes(encoded(bias.type, codes))});
    }
  }
  replace_constants(after, biases);
}

}  // namespace

void merge_adapters(Model& model, const Adapters& adapters, const Warn& warn) {
  declare_signed_weights(model);
  const Model before = model;
  const std::vector<DenseWeights> all = find_dense_weights(model);
  for (const auto& [entry, matched] : match_adapters(model, all, adapters)) {
    merge_into_entry(model, entry, matched, adapters);
  }
  recode_biases(before, model);
  redeclare_unsigned(model);
  const auto tensors_in = [](const Subgraph& subgraph) { return subgraph.tensors.size(); };
  if (!std::ranges::equal(before.subgraphs, model.subgraphs, {}, tensors_in, tensors_in))
    drop_memory_plans(model, warn);
}

Model with_stowed_adapters(Model model, std::uint64_t seed) {
  if (!has_adapters(model)) return model;
  Adapters adapters = attached_adapters(model);
  adapters.seed = seed;
  detach_adapters(model);
  set_metadata(model, stowed_adapters_entry, encode_adapters(adapters));
  return model;
}

void merge_stowed_adapters(Model& model, const std::string& path, const Warn& warn) {
  const Metadata* stowed = find_metadata(model, stowed_adapters_entry);
  if (stowed == nullptr) return;
  const std::uint32_t buffer = stowed->buffer;
  const Adapters adapters = parse_adapters(model.buffers[buffer].data, path);
  drop_metadata(model, stowed_adapters_entry);
  std::vector<bool> kept(model.buffers.size(), true);
  kept[buffer] = count_buffer_users(model)[buffer] > 0;
  keep_buffers(model, kept);
  merge_adapters(model, adapters, warn);
}

}  // namespace circlet
