#include "train_settings.h"

#include "settings/flag_spelling.h"

#include <cmath>

namespace circlet::api {
namespace {

void require_option(bool holds, std::string_view name, std::string_view expected, double found) {
  if (!holds || !std::isfinite(found)) fail(Code::Usage, "{}: expected {}, found {}", name, expected, found);
}

void require_positive(std::string_view name, std::optional<double> value) {
  if (value) require_option(*value > 0, name, "a number above 0", *value);
}

void check_numbers(const Options& options) {
  require_positive("learning_rate", options.learning_rate);
  require_positive("epochs", options.epochs);
  require_positive("batch_size", options.batch_size);
  require_positive("train_last", options.train_last);
  require_positive("memory_budget", options.memory_budget);
  require_option(options.weight_decay >= 0, "weight_decay", "0 or more", options.weight_decay);
  const double momentum = options.momentum;
  require_option(momentum >= 0 && momentum < 1, "momentum", "0 or more, and below 1", momentum);
  require_option(momentum == 0 || options.optimizer == Optimizer::Sgd, "momentum", "0 unless with Sgd", momentum);
  if (const auto split = options.val_split) {
    require_option(*split > 0 && *split < 1, "val_split", "a number between 0 and 1", *split);
  }
  if (const auto threads = options.threads) {
    require_option(*threads > 0 && *threads <= 1024, "threads", "1 to 1024", *threads);
  }
  if (const auto rescale = options.rescale) {
    require_option(rescale->scale != 0, "rescale", "a finite scale other than 0", rescale->scale);
    require_option(true, "rescale", "a finite offset", rescale->offset);
  }
}

DataRequest data_request(const Data& data, std::string_view name) {
  if (data.path && !(data.inputs.empty() && data.targets.empty())) {
    fail(Code::Usage, "{}: give either a path, or inputs and targets", name);
  }
  return {.inputs = data.inputs, .targets = data.targets, .path = data.path};
}

kernels::Loss kernel_loss(Loss loss) {
  switch (loss) {
    case Loss::MeanSquaredError: return kernels::Loss::MeanSquaredError;
    case Loss::MeanAbsoluteError: return kernels::Loss::MeanAbsoluteError;
    case Loss::Huber: return kernels::Loss::Huber;
    case Loss::CrossEntropy: return kernels::Loss::CrossEntropy;
    case Loss::BinaryCrossEntropy: return kernels::Loss::BinaryCrossEntropy;
  }
  fail(Code::Usage, "loss: expected one of Loss's enumerators");
}

kernels::Optimizer kernel_optimizer(Optimizer optimizer) {
  switch (optimizer) {
    case Optimizer::Sgd: return kernels::Optimizer::Sgd;
    case Optimizer::Adam: return kernels::Optimizer::Adam;
    case Optimizer::AdamW: return kernels::Optimizer::AdamW;
  }
  fail(Code::Usage, "optimizer: expected one of Optimizer's enumerators");
}

RunSettings run_settings(const Options& options) {
  RunSettings run{
      .data = data_request(options.data, "data"), .threads = options.threads, .memory_budget = options.memory_budget};
  run.data.label = options.label;
  if (options.rescale) run.data.preprocessing.rescale = {options.rescale->scale, options.rescale->offset};
  if (options.loss) run.loss = kernel_loss(*options.loss);
  return run;
}

}  // namespace

std::string option_name(std::string_view key) {
  constexpr std::pair<std::string_view, std::string_view> renamed[] = {
      {"data", "data.path"}, {"input", "data.inputs"}, {"target", "data.targets"}, {"lr", "learning_rate"}};
  for (const auto& [own_key, member] : renamed) {
    if (key == own_key) return std::string(member);
  }
  for (const char* member : {"val_split", "label", "rescale", "loss", "optimizer", "train", "freeze", "train_last",
                             "new_head", "threads", "memory_budget"}) {
    if (key == member) return member;
  }
  return flag_of(key);
}

TrainSettings train_settings(const Options& options) {
  check_numbers(options);
  const DataRequest validation = data_request(options.validation, "validation");
  if (options.val_split && !validation.empty()) fail(Code::Usage, "give either validation or val_split, not both");
  if (!validation.inputs.empty() && validation.targets.empty()) fail(Code::Usage, "validation needs targets");
  return {.run = run_settings(options),
          .selection = {.train = options.train, .freeze = options.freeze, .train_last = options.train_last},
          .new_head = options.new_head,
          .validation = validation,
          .validation_split = options.val_split,
          .optimizer = {.optimizer = kernel_optimizer(options.optimizer),
                        .learning_rate = options.learning_rate,
                        .momentum = options.momentum,
                        .weight_decay = options.weight_decay},
          .epochs = options.epochs,
          .batch_size = options.batch_size,
          .seed = options.seed,
          .keep_best = options.keep_best};
}

}  // namespace circlet::api
