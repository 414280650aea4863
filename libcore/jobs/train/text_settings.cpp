#include "jobs/train/text_settings.h"

#include <set>

#include "jobs/session/text_workload.h"

namespace circlet {
namespace {

// Under Adam, a weight that trains takes 16 bytes.
constexpr Index most_weights_of_a_small_decoder = 5'000'000;
constexpr LowRank usual_adapters{8, 16};
// A row teaches at each of its tokens, and a hundred rows should make more than three steps.
constexpr Index rows_of_a_batch = 8;

void check_text_training(const TrainSettings& settings) {
  refuse_for_text(settings, {"val_input", "val_target", "augment"}, "its data is text");
  refuse_for_text(settings, {"new_head", "add_classes"}, "its classes are its tokenizer's tokens");
  refuse_for_text(settings, {"reduction", "class_weights", "teacher"},
                  "its loss is the mean cross-entropy of the tokens that count");
}

}  // namespace

bool is_large_decoder(const Model& model, const Entry& entry) {
  std::set<TensorRef> weights;
  for (const ConstantUse& use : find_constant_uses(model, entry.subgraph)) {
    if (use.is_parameter) weights.insert(use.stored());
  }
  Index count = 0;
  for (const auto [subgraph, tensor] : weights) count += element_count(model.subgraphs[subgraph].tensors[tensor].shape);
  return count > most_weights_of_a_small_decoder;
}

void settle_text_settings(const Model& model, TrainSettings& settings) {
  const std::optional<Decoder> decoder = decoder_to_score(model, settings.run);
  if (!decoder) return;
  check_text_training(settings);
  settings.may_restart = false;
  if (settings.open.rate && !settings.is_given("batch_size")) settings.batch_size = rows_of_a_batch;
  const bool says_what_trains = !settings.open.selection || settings.lora || settings.run.adapter ||
                                settings.pruning.share || settings.pruning.holds_zeros;
  if (!says_what_trains && is_large_decoder(model, decoder->entry)) settings.lora = usual_adapters;
}

}  // namespace circlet
