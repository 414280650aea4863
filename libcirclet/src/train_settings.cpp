#include "train_settings.h"

#include <algorithm>

#include "settings/choices.h"
#include "settings/flag_spelling.h"
#include "settings/rules.h"
#include "settings/values.h"

namespace circlet::api {
namespace {

kernels::Loss kernel_loss(Loss loss) {
  switch (loss) {
    case Loss::MeanSquaredError: return kernels::Loss::MeanSquaredError;
    case Loss::MeanAbsoluteError: return kernels::Loss::MeanAbsoluteError;
    case Loss::Huber: return kernels::Loss::Huber;
    case Loss::CrossEntropy: return kernels::Loss::CrossEntropy;
    case Loss::BinaryCrossEntropy: return kernels::Loss::BinaryCrossEntropy;
  }
  fail(Code::Usage, "@loss: expected one of Loss's enumerators");
}

kernels::Optimizer kernel_optimizer(Optimizer optimizer) {
  switch (optimizer) {
    case Optimizer::Sgd: return kernels::Optimizer::Sgd;
    case Optimizer::Adam: return kernels::Optimizer::Adam;
    case Optimizer::AdamW: return kernels::Optimizer::AdamW;
  }
  fail(Code::Usage, "@optimizer: expected one of Optimizer's enumerators");
}

struct Option {
  std::string_view key;
  std::string_view member;
  std::vector<std::string> texts;
};

// The table of settings parses and checks them.
std::vector<Option> as_texts(const Options& options) {
  using Texts = std::vector<std::string>;
  const std::optional<Rescale>& rescale = options.rescale;
  // A program may plan without its data, and may write "no limit" as the largest number.
  const bool has_table = options.data.path || options.validation.path;
  constexpr Index no_limit = Index{1} << 61;
  const std::optional<Index> budget = options.memory_budget;
  return {
      {"data", "data.path", texts_of(options.data.path)},
      {"input", "data.inputs", options.data.inputs},
      {"target", "data.targets", options.data.targets},
      {"val_data", "validation.path", texts_of(options.validation.path)},
      {"val_input", "validation.inputs", options.validation.inputs},
      {"val_target", "validation.targets", options.validation.targets},
      {"val_split", "val_split", texts_of(options.val_split)},
      {"label", "label", has_table ? texts_of(options.label) : Texts{}},
      {"rescale", "rescale", rescale ? texts_of(circlet::Rescale{rescale->scale, rescale->offset}) : Texts{}},
      {"loss", "loss", options.loss ? Texts{word_for(loss_choices(), kernel_loss(*options.loss))} : Texts{}},
      {"optimizer", "optimizer", {word_for(optimizer_choices(), kernel_optimizer(options.optimizer))}},
      {"lr", "learning_rate", texts_of(options.learning_rate)},
      {"momentum", "momentum", texts_of(options.momentum)},
      {"weight_decay", "weight_decay", texts_of(options.weight_decay)},
      {"epochs", "epochs", texts_of(options.epochs)},
      {"batch_size", "batch_size", texts_of(options.batch_size)},
      {"seed", "seed", texts_of(options.seed)},
      {"keep_best", "keep_best", texts_of(options.keep_best)},
      {"train", "train", options.train},
      {"freeze", "freeze", options.freeze},
      {"train_last", "train_last", texts_of(options.train_last)},
      {"new_head", "new_head", texts_of(options.new_head)},
      {"threads", "threads", texts_of(options.threads)},
      {"memory_budget", "memory_budget", budget ? texts_of(std::min(*budget, no_limit)) : Texts{}},
  };
}

}  // namespace

std::string option_name(std::string_view key) {
  const std::vector<Option> options = as_texts({});
  const auto option = std::ranges::find(options, key, &Option::key);
  return option == options.end() ? flag_of(key) : std::string(option->member);
}

TrainSettings train_settings(const Options& options, const Warn& warn) {
  TrainSettings settings;
  for (const Option& option : as_texts(options)) {
    for (const std::string& text : option.texts) set_setting(settings, option.key, text);
  }
  if (options.val_split == 0) fail(Code::Usage, "@val_split expects a number above 0; leave it empty for no split");
  complete_settings(settings, warn);
  return settings;
}

}  // namespace circlet::api
