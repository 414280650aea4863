#include "cli/effective_settings.h"

#include <fmt/ranges.h>
#include <set>

#include "cli/flag_groups.h"

namespace circlet::app {
namespace {

struct FlagList {
  std::vector<std::pair<std::string, std::string>> flags;

  template <class T>
  void add(const char* flag, const T& value) {
    flags.emplace_back(flag, fmt::format("{}", value));
  }
  template <class T>
  void add(const char* flag, const std::optional<T>& value) {
    if (value) add(flag, *value);
  }
  void add(const char* flag, bool is_on) {
    if (is_on) flags.emplace_back(flag, "");
  }
  void add(const char* flag, const std::vector<std::string>& repeated) {
    for (const std::string& value : repeated) add(flag, value);
  }
  void add(const char* flag, const std::vector<double>& list) {
    if (!list.empty()) add(flag, fmt::format("{}", fmt::join(list, ",")));
  }
};

// As it is usually written: 1/255, and not 0.00392156862745098,0.
std::string rescale_text(const Rescale& rescale) {
  const std::string decimal = fmt::format("{}", rescale.scale);
  const double divisor = static_cast<float>(1 / rescale.scale);
  const std::string fraction = fmt::format("1/{}", divisor);
  const bool is_fraction = 1 / divisor == rescale.scale && fraction.size() < decimal.size();
  return (is_fraction ? fraction : decimal) + (rescale.offset == 0 ? "" : fmt::format(",{}", rescale.offset));
}

void list_data(const TrainSettings& settings, FlagList& list) {
  const DataRequest& data = settings.run.data;
  list.add("--data", data.path);
  list.add("--label", data.label);
  list.add("--input", data.inputs);
  list.add("--target", data.targets);
  if (const auto& rescale = data.preprocessing.rescale) list.add("--rescale", rescale_text(*rescale));
  list.add("--mean", data.preprocessing.mean);
  list.add("--std", data.preprocessing.deviation);
  const Augmentation& kinds = settings.augmentation;
  if (kinds.flip || kinds.shift) list.add("--augment", !kinds.shift ? "flip" : kinds.flip ? "flip,shift" : "shift");
  list.add("--val-data", settings.validation.path);
  list.add("--val-input", settings.validation.inputs);
  list.add("--val-target", settings.validation.targets);
  list.add("--val-split", settings.validation_split);
}

void list_trained_parts(const TrainSettings& settings, FlagList& list) {
  list.add("--signature", settings.run.entry.signature);
  list.add("--input-shape", settings.run.entry.input_shapes);
  list.add("--output", settings.run.entry.outputs);
  list.add("--new-head", settings.new_head);
  list.add("--classes", settings.classes);
  if (settings.head_init == HeadInit::Random) list.add("--head-init", "random");
  const Selection& selection = settings.selection;
  list.add("--train", selection.train);
  list.add("--train-last", selection.train_last);
  list.add("--train-config", selection.train_config);
  list.add("--freeze", selection.freeze);
  if (selection.tie_shared_constants) list.add("--shared-constants", "tie");
}

void list_loss(const TrainSettings& settings, FlagList& list) {
  if (settings.run.loss) list.add("--loss", word_for(loss_choices(), *settings.run.loss));
  list.add("--reduction", settings.sum_over_batch ? "sum" : "mean");
  if (settings.label_smoothing > 0) list.add("--label-smoothing", settings.label_smoothing);
  if (settings.class_weights.balanced) list.add("--class-weights", "balanced");
  list.add("--class-weights", settings.class_weights.given);
}

void list_updates(const TrainSettings& settings, FlagList& list) {
  const kernels::UpdateRule& rule = settings.optimizer;
  list.add("--optimizer", word_for(optimizer_choices(), rule.optimizer));
  list.add("--lr", rule.learning_rate);
  if (rule.optimizer == kernels::Optimizer::Sgd) {
    list.add("--momentum", rule.momentum);
  } else {
    list.add("--beta1", rule.beta1);
    list.add("--beta2", rule.beta2);
    list.add("--epsilon", rule.epsilon);
  }
  list.add("--weight-decay", rule.weight_decay);
  list.add("--clip-norm", settings.clip_norm);
  const Schedule& schedule = settings.schedule;
  list.add("--schedule", word_for(schedule_choices(), schedule.curve));
  if (schedule.curve == Schedule::Curve::Step) {
    list.add("--step-epochs", schedule.step_epochs);
    list.add("--step-factor", schedule.step_factor);
  }
  if (schedule.warmup_steps > 0) list.add("--warmup", schedule.warmup_steps);
}

void list_run(const TrainSettings& settings, FlagList& list) {
  list.add("--epochs", settings.epochs);
  list.add("--batch-size", settings.batch_size);
  list.add("--seed", settings.seed);
  list.add("--no-shuffle", !settings.shuffle);
  list.add("--keep-best", settings.keep_best);
  list.add("--patience", settings.patience);
  list.add("--threads", settings.run.threads);
  list.add("--micro-batch", settings.run.micro_batch);
  list.add("--memory-budget", settings.run.memory_budget);
  list.add("--checkpoint", settings.checkpoint.path);
  list.add("--checkpoint-every", settings.checkpoint.every_steps);
  list.add("--resume", settings.checkpoint.resume);
}

}  // namespace

std::vector<std::pair<std::string, std::string>> effective_settings(const TrainSettings& settings) {
  FlagList list;
  for (const auto add_group : {list_data, list_trained_parts, list_loss, list_updates, list_run})
    add_group(settings, list);
  return std::move(list.flags);
}

std::string changed_flags(const TrainSettings& before, const TrainSettings& after) {
  const auto asked = effective_settings(before);
  const std::set known(asked.begin(), asked.end());
  std::string text;
  for (const auto& setting : effective_settings(after)) {
    if (!known.contains(setting)) text += " " + setting.first + " " + setting.second;
  }
  return text;
}

}  // namespace circlet::app
