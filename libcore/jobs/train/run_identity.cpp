#include "jobs/train/run_identity.h"

#include <fmt/ranges.h>

#include <array>
#include <charconv>
#include <cstdlib>
#include <map>
#include <utility>

#include "format/checksum.h"
#include "jobs/probe/picture_range.h"
#include "settings/flag_spelling.h"

namespace circlet {
namespace {

constexpr std::string_view head_alone_fact = "training the new head alone";
constexpr std::string_view picture_range_fact = "the pictures' range";
constexpr std::string_view later_losses_fact = "the loss of the outputs after the first";

std::string summary_of(Index count, std::string_view noun, std::uint32_t checksum) {
  return fmt::format("{} {} with checksum {:08x}", count, noun, checksum);
}

std::string data_fact(const std::shared_ptr<const Dataset>& data) {
  return data ? summary_of(data->size(), "samples", data->checksum()) : "";
}

std::string parameters_fact(const ForwardNodes& forward) {
  std::vector<std::array<Index, 4>> parts;
  for (const Parameter& parameter : forward.parameters) {
    const UnitRange units = parameter.units.value_or(UnitRange{});
    parts.push_back({parameter.tensor.subgraph, parameter.tensor.tensor, units.first, units.count});
  }
  std::ranges::sort(parts);
  return summary_of(std::ssize(parts), "tensors", crc32_of(std::as_bytes(std::span(parts))));
}

std::string ports_fact(const Entry& entry) {
  std::vector<std::string> shapes;
  shapes.reserve(entry.inputs.size());
  for (const Port& input : entry.inputs) shapes.push_back(fmt::format("{}", fmt::join(input.shape, "x")));
  return fmt::format("subgraph {} from {} to tensors {}", entry.subgraph, fmt::join(shapes, ","),
                     fmt::join(tensors_of(entry.outputs), ","));
}

// In the order of their enums.
constexpr std::array loss_words{"mse", "mae", "huber", "cross-entropy", "binary-cross-entropy"};
constexpr std::array optimizer_words{"sgd", "adam", "adamw"};

std::string losses_fact(const std::vector<kernels::Loss>& kinds) {
  std::vector<std::string_view> words;
  words.reserve(kinds.size());
  for (const kernels::Loss kind : kinds) words.emplace_back(loss_words.at(static_cast<std::size_t>(kind)));
  return fmt::format("{}", fmt::join(words, ","));
}

std::string schedule_fact(const Schedule& schedule) {
  if (schedule.curve != Schedule::Curve::Step) return schedule.curve == Schedule::Curve::Cosine ? "cosine" : "constant";
  return with_flags(
      compose("step, with @step_epochs {} and @step_factor {}", schedule.step_epochs, schedule.step_factor));
}

}  // namespace

std::vector<Checkpoint::Fact> identity_of(const Training& training, const TrainSettings& settings) {
  const auto number = [](auto value) { return fmt::format("{}", value); };
  const auto optional = [&](const auto& value) { return value ? number(*value) : ""; };
  const auto list = [](const std::vector<double>& values) { return fmt::format("{}", fmt::join(values, ",")); };
  const auto set = [](bool flag) { return std::string(flag ? "set" : ""); };
  const Preprocessing& preprocessing = settings.run.data.preprocessing;
  const std::optional<Rescale>& rescale = preprocessing.rescale;
  const kernels::UpdateRule& rule = settings.optimizer;
  const PictureRange pixels = training.picture_range.value_or(PictureRange::Bytes);
  return {
      {"the training data", data_fact(training.data)},
      {"the validation data", data_fact(training.validation)},
      {"the part of the model that runs", ports_fact(training.entry)},
      {"the selection that trains", parameters_fact(training.forward)},
      {flag_of("new_head"), set(settings.new_head)},
      {flag_of("head_init"), settings.new_head && settings.head_init == HeadInit::Means ? "means" : ""},
      {std::string(head_alone_fact), set(settings.trains_head_alone)},
      {std::string(picture_range_fact), std::string(pixels == PictureRange::Bytes ? "" : name_of(pixels))},
      {flag_of("classes"), optional(settings.classes)},
      {flag_of("rescale"), rescale ? list({rescale->scale, rescale->offset}) : ""},
      {flag_of("mean"), list(preprocessing.mean)},
      {flag_of("std"), list(preprocessing.deviation)},
      {flag_of("val_split"), optional(settings.validation_split)},
      {flag_of("augment") + " flip", set(settings.augmentation.flip)},
      {flag_of("augment") + " shift", set(settings.augmentation.shift)},
      {flag_of("loss"), losses_fact({training.losses.first_kind})},
      {std::string(later_losses_fact), losses_fact(training.losses.later_kinds)},
      {flag_of("reduction"), settings.sum_over_batch ? "sum" : "mean"},
      {flag_of("label_smoothing"), number(settings.label_smoothing)},
      {flag_of("class_weights"), settings.class_weights.balanced ? "balanced" : list(settings.class_weights.given)},
      {flag_of("optimizer"), optimizer_words.at(static_cast<std::size_t>(rule.optimizer))},
      {flag_of("lr"), number(rule.learning_rate)},
      {flag_of("momentum"), number(rule.momentum)},
      {flag_of("weight_decay"), number(rule.weight_decay)},
      {flag_of("beta1"), number(rule.beta1)},
      {flag_of("beta2"), number(rule.beta2)},
      {flag_of("epsilon"), number(rule.epsilon)},
      {flag_of("clip_norm"), optional(settings.clip_norm)},
      {flag_of("schedule"), schedule_fact(settings.schedule)},
      {flag_of("warmup"), number(settings.schedule.warmup_steps)},
      {flag_of("epochs"), number(settings.epochs)},
      {flag_of("batch_size"), number(settings.batch_size)},
      {flag_of("seed"), number(settings.seed)},
      {flag_of("no_shuffle"), set(!settings.shuffle)},
      {flag_of("keep_best"), set(settings.keep_best)},
      {flag_of("patience"), optional(settings.patience)},
  };
}

void adopt_open_settings(const std::vector<Checkpoint::Fact>& stored, TrainSettings& settings) {
  const auto fact = [&](std::string_view name) {
    const auto found = std::ranges::find(stored, name, &Checkpoint::Fact::name);
    return found == stored.end() ? std::string() : found->value;
  };
  // A number that does not parse leaves the default, which then differs from it.
  const auto adopt = [&](std::string_view name, auto& setting) {
    const std::string text = fact(name);
    std::from_chars(text.data(), text.data() + text.size(), setting);
  };
  const OpenSettings open = std::exchange(settings.open, {});
  if (open.rate) adopt(flag_of("lr"), settings.optimizer.learning_rate);
  if (open.epochs) adopt(flag_of("epochs"), settings.epochs);
  if (open.weight_decay) adopt(flag_of("weight_decay"), settings.optimizer.weight_decay);
  if (open.schedule && fact(flag_of("schedule")) == "cosine") settings.schedule.curve = Schedule::Curve::Cosine;
  if (open.selection) settings.trains_head_alone = !fact(head_alone_fact).empty();
  if (open.head_init) settings.head_init = fact(flag_of("head_init")).empty() ? HeadInit::Random : HeadInit::Means;
  settings.epochs = std::max(settings.epochs, 1);
  settings.run.picture_range = picture_range_named(fact(picture_range_fact)).value_or(PictureRange::Bytes);
}

void require_same_run(const std::vector<Checkpoint::Fact>& stored, const std::vector<Checkpoint::Fact>& current,
                      const std::string& path) {
  std::map<std::string, std::pair<std::string, std::string>> facts;
  for (const auto& [name, value] : stored) facts[name].first = value;
  for (const auto& [name, value] : current) facts[name].second = value;
  const auto shown = [](const std::string& value) { return value.empty() ? "absent" : value; };
  const auto count = [](const std::string& value) { return std::strtoll(value.c_str(), nullptr, 10); };
  std::vector<std::string> differences;
  for (const auto& [name, values] : facts) {
    const auto& [then, now] = values;
    if (then == now || (name == flag_of("epochs") && count(now) > count(then))) continue;
    if (name == later_losses_fact && then.empty()) continue;  // not every version 1 checkpoint records it
    differences.push_back(fmt::format("{} was {} and is now {}", name, shown(then), shown(now)));
  }
  if (differences.empty()) return;
  fail(Code::CheckpointMismatch, "the checkpoint '{}' comes from another run: {}", path, fmt::join(differences, "; "));
}

}  // namespace circlet
