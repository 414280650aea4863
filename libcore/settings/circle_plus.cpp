#include "settings/circle_plus.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <set>

#include "edit/last_layers.h"
#include "format/metadata/metadata.h"
#include "select/train_config.h"
#include "settings/table.h"
#include "settings/values.h"

namespace circlet {
namespace {

void warn_of_settings(const Warn& warn, const Message& message) {
  warn({.code = Code::StoredSettings, .message = message, .severity = Severity::Warning});
}

std::optional<StoredTraining> find_stored_training(const Model& model, const Warn& warn) {
  const Metadata* entry = find_metadata(model, training_entry);
  if (entry == nullptr) return std::nullopt;
  const DecodedMetadata decoded = decode_metadata(model, *entry);
  if (const auto* stored = std::get_if<StoredTraining>(&decoded)) return *stored;
  warn_of_settings(
      warn, "its circle+ settings are ignored, since they are damaged: " + std::get<DamagedMetadata>(decoded).reason);
  return std::nullopt;
}

template <class T>
[[noreturn]] void refuse_stored(std::string_view key, std::string_view expected, const T& found) {
  fail(Code::StoredSettings, "the circle+ setting for {} is {}; expected {}", Message::naming(key), found, expected);
}

kernels::Loss stored_loss(const StoredTraining& stored) {
  if (stored.loss == "mse") return kernels::Loss::MeanSquaredError;
  if (stored.loss.ends_with("cross_entropy")) return kernels::Loss::CrossEntropy;
  refuse_stored("loss", "cross-entropy or mse", stored.loss);
}

// Unless the user gave that setting.
void adopt_stored(TrainSettings& settings, std::string_view key, const std::string& text) try {
  if (!settings.is_given(key)) find_setting(key)->field.set(settings, text);
} catch (const BadValue& expected) {
  refuse_stored(key, expected.what(), text);
}

// A stored 0 leaves the default. By way of its shortest decimal, a stored 0.01 trains exactly as a given 0.01 does.
template <class T>
void adopt_stored_number(TrainSettings& settings, std::string_view key, T number) {
  if (number != 0) adopt_stored(settings, key, fmt::format("{}", number));
}

void adopt_optimizer(const StoredTraining& stored, TrainSettings& settings) {
  if (!settings.is_given("optimizer") && stored.optimizer != "sgd" && stored.optimizer != "adam") {
    refuse_stored("optimizer", "sgd or adam", stored.optimizer);
  }
  adopt_stored(settings, "optimizer", stored.optimizer);
  adopt_stored_number(settings, "lr", stored.learning_rate.value_or(0));
  if (stored.optimizer != "adam") return;
  // A stored 0 stands for what ONE's runtimes use.
  const auto adopt = [&](std::string_view key, std::optional<float> number, float in_one) {
    adopt_stored_number(settings, key, number.value_or(0) == 0 ? in_one : *number);
  };
  adopt("beta1", stored.beta1, 0.9F);
  adopt("beta2", stored.beta2, 0.999F);
  adopt("epsilon", stored.epsilon, 1e-7F);
}

std::set<Index> operators_with_parameters(std::span<const ConstantUse> uses) {
  std::set<Index> operators;
  for (const ConstantUse& use : uses) {
    if (use.is_parameter) operators.insert(use.entry_op);
  }
  return operators;
}

// ONE's lists also hold operators without weights. None are needed if every parameter trains.
std::vector<std::string> stored_selectors(const Model& model, const Entry& entry, const std::vector<Index>& listed) {
  const std::set<Index> layers = operators_with_parameters(needed_constant_uses(model, entry));
  const Index operators = std::ssize(model.subgraphs[0].operators);
  std::vector<std::string> selectors;
  for (const Index op : std::set(listed.begin(), listed.end())) {
    if (op < 0 || op >= operators) refuse_stored("train", fmt::format("an operator below {}", operators), op);
    if (layers.contains(op)) selectors.push_back(std::to_string(op));
  }
  if (selectors.size() == layers.size()) return {};
  if (selectors.empty()) refuse_stored("train", "an operator with parameters", fmt::to_string(fmt::join(listed, ",")));
  return selectors;
}

std::string loss_to_store(std::optional<kernels::Loss> loss, bool has_softmax, const Warn& warn) {
  if (!loss && !has_softmax) {
    warn_of_settings(warn, compose("stored the loss mse, since the model does not end in SOFTMAX; @loss sets another"));
  }
  if (loss ? loss == kernels::Loss::CrossEntropy : has_softmax) return "cross_entropy";
  if (!loss || loss == kernels::Loss::MeanSquaredError) return "mse";
  fail(Code::StoredSettings, "circle+ cannot hold this @loss: expected mse or cross-entropy");
}

float number_to_store(std::string_view key, double value, float limit) {
  const auto narrow = static_cast<float>(std::min<double>(value, limit));
  if (narrow > 0 && narrow < limit) return narrow;
  fail(Code::StoredSettings,
       "circle+ cannot hold {} {}: expected a float32 above 0, which stands for the default, and below {}",
       Message::naming(key), value, limit);
}

// onert wants the last so many operators, so those without weights are listed too, from the first layer that trains.
std::vector<Index> operators_to_store(const Model& model, Selection selection, const Warn& warn) {
  const std::vector<ConstantUse> uses = needed_constant_uses(model, main_entry(model));
  if (selection.train_config) selection.train = selectors_of(read_train_config(*selection.train_config, model), uses);
  const std::vector<ConstantUse> selected = select_uses(model, 0, uses, selection);
  const std::set<Index> layers = operators_with_parameters(uses), trained = operators_with_parameters(selected);
  if (trained.empty()) fail(Code::NothingTrains, "circle+ needs an operator that trains, and none is selected");
  const auto whole_layers = std::ranges::count_if(
      uses, [&](const ConstantUse& use) { return use.is_parameter && trained.contains(use.entry_op); });
  const auto is_whole = [](const ConstantUse& use) { return use.is_parameter && !use.trained_units; };
  if (whole_layers != std::ssize(selected) || !std::ranges::all_of(selected, is_whole)) {
    fail(Code::StoredSettings, "circle+ lists whole operators, and cannot hold a rank or a single constant");
  }

  const Index first = *trained.begin() == *layers.begin() ? 0 : *trained.begin();
  const Index end = std::ssize(model.subgraphs[0].operators);
  std::vector<Index> listed;
  for (Index op = first; op < end; ++op) {
    if (trained.contains(op) || !layers.contains(op)) listed.push_back(op);
  }
  if (std::ssize(listed) < end - first) {
    warn_of_settings(warn, fmt::format("a layer after operator {} is frozen: onert refuses such settings, and "
                                       "onert-micro trains that layer too",
                                       *trained.begin()));
  }
  return listed;
}

}  // namespace

RunSettings with_stored_loss(const Model& model, RunSettings settings, const Warn& warn) {
  if (settings.loss) return settings;
  if (const auto stored = find_stored_training(model, warn)) settings.loss = stored_loss(*stored);
  return settings;
}

TrainSettings with_stored_settings(const Model& model, TrainSettings settings, const Warn& warn) {
  const std::optional<StoredTraining> stored = find_stored_training(model, warn);
  if (!stored) return settings;
  settings.may_restart = false;
  settings.open = {.weight_decay = settings.open.weight_decay, .head_init = settings.open.head_init};
  adopt_optimizer(*stored, settings);
  if (!settings.run.loss) settings.run.loss = stored_loss(*stored);
  adopt_stored(settings, "reduction", stored->reduction);
  adopt_stored_number(settings, "epochs", stored->epochs);
  adopt_stored_number(settings, "batch_size", stored->batch_size);

  Selection& selection = settings.selection;
  const bool is_chosen = !selection.train.empty() || selection.train_last || selection.train_config;
  if (is_chosen || stored->trainable_operators.empty()) return settings;
  const Entry entry = choose_entry(model, settings.run.entry);
  if (entry.subgraph == 0) selection.train = stored_selectors(model, entry, stored->trainable_operators);
  return settings;
}

Model store_settings(Model model, const TrainSettings& asked, const Warn& warn) {
  const TrainSettings settings = with_stored_settings(model, asked, warn);
  const kernels::UpdateRule& rule = settings.optimizer;
  if (rule.optimizer == kernels::Optimizer::AdamW) {
    fail(Code::StoredSettings, "circle+ cannot hold @optimizer adamw: expected sgd or adam");
  }
  if (!settings.run.losses.empty() || settings.run.loss_weight != 1) {
    fail(Code::StoredSettings, "circle+ holds one @loss for all outputs: expected no name and no weight");
  }
  constexpr float largest = std::numeric_limits<float>::max();
  const bool has_softmax = ending_of(model, main_entry(model)) == Ending::Softmax;
  StoredTraining stored{.version = 1,
                        .optimizer = get_setting(settings, "optimizer")[0],
                        .learning_rate = number_to_store("lr", rule.learning_rate, largest),
                        .loss = loss_to_store(settings.run.loss, has_softmax, warn),
                        .reduction = get_setting(settings, "reduction")[0],
                        .epochs = settings.epochs,
                        .batch_size = settings.batch_size,
                        .trainable_operators = operators_to_store(model, settings.selection, warn)};
  // ONE has a second cross-entropy, for labels, which no word of ours names.
  const std::optional<StoredTraining> old = find_stored_training(model, ignore_warning);
  if (old && !asked.is_given("loss")) stored.loss = old->loss;
  stored.from_logits = stored.loss != "mse" && !has_softmax;
  if (rule.optimizer == kernels::Optimizer::Adam) {
    stored.beta1 = number_to_store("beta1", rule.beta1, 1);
    stored.beta2 = number_to_store("beta2", rule.beta2, 1);
    stored.epsilon = number_to_store("epsilon", rule.epsilon, largest);
  }
  set_metadata(model, training_entry, encode_training(stored));
  return model;
}

}  // namespace circlet
