#include "jobs/train/run_identity.h"

#include <fmt/ranges.h>

#include <array>
#include <charconv>
#include <utility>

#include "format/checksum.h"
#include "jobs/probe/picture_range.h"
#include "jobs/train/adapted_model.h"
#include "select/detector.h"
#include "settings/choices.h"
#include "settings/flag_spelling.h"
#include "settings/identity.h"

namespace circlet {
namespace {

constexpr std::string_view head_alone_fact = "training the new head alone";
constexpr std::string_view autoencoder_fact = "training an autoencoder";
constexpr std::string_view rule_fact = "the parameter rule";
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

std::string anchors_fact(const std::shared_ptr<const Detector>& detector) {
  if (!detector || detector->kind != Detector::Kind::Anchored) return "";
  return summary_of(std::ssize(detector->anchors), "anchors", crc32_of(std::as_bytes(std::span(detector->anchors))));
}

std::string losses_fact(const std::vector<kernels::Loss>& kinds) {
  std::vector<std::string_view> words;
  words.reserve(kinds.size());
  for (const kernels::Loss kind : kinds) words.emplace_back(word_for(loss_choices(), kind));
  return fmt::format("{}", fmt::join(words, ","));
}

std::string weights_fact(const std::vector<double>& weights) {
  return std::ranges::count(weights, 1.0) == std::ssize(weights) ? "" : fmt::format("{}", fmt::join(weights, ","));
}

}  // namespace

std::vector<Checkpoint::Fact> identity_of(const Training& training, const TrainSettings& settings) {
  const PictureRange pixels = training.picture_range.value_or(PictureRange::Bytes);
  TrainSettings settled = settings;
  settled.run.loss = training.losses.first_kind;
  settled.run.losses.clear();
  settled.run.loss_weight = 1;
  Facts facts = facts_of_settings(settled);
  facts.insert(facts.begin(),
               {
                   {"the training data", data_fact(training.data)},
                   {"the validation data", data_fact(training.validation)},
                   {"the part of the model that runs", ports_fact(training.entry)},
                   {"the detector's anchors", anchors_fact(training.detector)},
                   {"the selection that trains", parameters_fact(training.forward)},
                   {std::string(rule_fact), settings.selection.rule == ParameterRule::First ? "" : "2"},
                   {std::string(head_alone_fact), settings.trains_head_alone ? "set" : ""},
                   {std::string(autoencoder_fact), training.data && training.data->signals().reconstructs ? "set" : ""},
                   {std::string(picture_range_fact), std::string(pixels == PictureRange::Bytes ? "" : name_of(pixels))},
                   {std::string(later_losses_fact), losses_fact(training.losses.later_kinds)},
                   {"the teacher's checksum",
                    training.teacher_checksum ? fmt::format("{:08x}", *training.teacher_checksum) : ""},
                   {"the set of adapters at the start", adapters_fact(training.model)},
                   {"the weighting of the losses", weights_fact(training.losses.weights)},
               });
  return facts;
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
  const bool validates = settings.validation_split || !settings.validation.empty();
  if (open.rate && !validates && !fact(autoencoder_fact).empty()) {
    double share = 0;
    adopt(flag_of("val_split"), share);
    if (share > 0 && share < 1) settings.validation_split = share;
  }
  if (open.epochs) adopt(flag_of("epochs"), settings.epochs);
  if (open.weight_decay) adopt(flag_of("weight_decay"), settings.optimizer.weight_decay);
  if (open.schedule && fact(flag_of("schedule")) == "cosine") settings.schedule.curve = Schedule::Curve::Cosine;
  if (open.selection) settings.trains_head_alone = !fact(head_alone_fact).empty();
  if (open.head_init) settings.head_init = fact(flag_of("head_init")).empty() ? HeadInit::Random : HeadInit::Means;
  if (fact(rule_fact).empty()) settings.selection.rule = ParameterRule::First;
  settings.epochs = std::max(settings.epochs, 1);
  settings.run.picture_range = picture_range_named(fact(picture_range_fact)).value_or(PictureRange::Bytes);
}

void require_same_run(const std::vector<Checkpoint::Fact>& stored, const std::vector<Checkpoint::Fact>& current,
                      const std::string& path) {
  Message differences;
  for (const FactChange& change : changed_facts(stored, current)) {
    // Not every version 1 checkpoint records the later losses.
    if (change.allows_resuming || (change.name == later_losses_fact && change.then.empty())) continue;
    differences += (differences.empty() ? "" : "; ") + change.description;
  }
  if (differences.empty()) return;
  fail(Code::CheckpointMismatch, "the checkpoint '{}' comes from another run: {}", path, differences);
}

}  // namespace circlet
