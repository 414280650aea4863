#include "commands/train/training_report.h"

#include "commands/eval/anomaly_report.h"
#include "commands/eval/evaluation_report.h"
#include "commands/eval/location_report.h"
#include "commands/train/training_log.h"
#include "render/profile_report.h"
#include "settings/choices.h"
#include "term/progress.h"
#include "term/terminal.h"
#include "term/text.h"
#include "term/units.h"

namespace circlet::app {
namespace {

Json frozen_json(const FrozenConstant& constant) {
  return Json::object({{"subgraph", constant.tensor.subgraph},
                       {"tensor", constant.tensor.tensor},
                       {"name", constant.name},
                       {"shape", constant.shape}});
}

std::string_view evaluated_data(const TrainResult& result) {
  return result.evaluated_on_validation ? "validation" : "training";
}

Json written_json(const TrainResult& result) {
  if (!result.evaluation) return {};
  Json object = Json::object({{"data", std::string(evaluated_data(result))}});
  add_figures(object, *result.evaluation);
  return object;
}

Json rescaled_json(const RescaledOutput& output) {
  return Json::object({{"subgraph", output.subgraph},
                       {"position", output.position},
                       {"name", output.name},
                       {"scale", output.after.scale},
                       {"zero_point", output.after.zero_point},
                       {"old_scale", output.before.scale},
                       {"old_zero_point", output.before.zero_point}});
}

std::string rescaled_text(const std::vector<RescaledOutput>& outputs) {
  std::string text;
  for (const auto& [subgraph, position, name, before, after] : outputs) {
    text += fmt::format("Output {} ('{}'){} now has the scale {} and the zero point {}; it had {} and {}\n", position,
                        printable(name), subgraph == 0 ? "" : fmt::format(" of subgraph {}", subgraph), after.scale,
                        after.zero_point, before.scale, before.zero_point);
  }
  return text;
}

Json zeros_json(const ZeroCount& count) {
  return Json::object({{"share", count.share()}, {"count", count.zeros}, {"weights", count.weights}});
}

std::string zeros_text(const ZeroCount& count) {
  return fmt::format(
      "  zeros       {} of the large layers' {} weights; the file keeps its size, and compresses better\n",
      percent_text(count.share()), grouped(count.weights));
}

}  // namespace

std::string training_json(const TrainResult& result, const std::string& path, const ChosenSettings& chosen,
                          const TrainSettings& settings, const std::vector<FrozenConstant>& frozen) {
  const auto epoch_json = [](const EpochReport& epoch) { return with_epoch(Json::object({}), epoch); };
  return document({{"output", path},
                   {"epochs", Json::array(result.epochs, epoch_json)},
                   {"kept_epoch", result.kept_epoch},
                   {"adapter", settings.saved_adapter},
                   {"learning_rate", settings.optimizer.learning_rate},
                   {"schedule", word_for(schedule_choices(), settings.schedule.curve)},
                   {"written", written_json(result)},
                   {"threshold", result.threshold ? threshold_json(*result.threshold) : Json()},
                   {"zeros", result.zeros ? zeros_json(*result.zeros) : Json()},
                   {"rescaled_outputs", Json::array(result.rescaled_outputs, rescaled_json)},
                   {"frozen_constants", Json::array(frozen, frozen_json)},
                   {"samples_per_second", result.samples_per_second},
                   {"tokens_per_second", result.tokens_per_second},
                   {"planned_bytes", result.plan.total_bytes()},
                   {"profile", profile_json(result.profile)},
                   {"data_profile", data_profile_json(result.data_profile, result.profile)},
                   {"selection", chosen.flags}});
}

std::string training_text(const TrainResult& result, const std::string& path, const ChosenSettings& chosen) {
  const EpochReport& last = result.epochs.back();
  const EpochReport& kept = result.epochs[result.kept_epoch - 1];
  std::string text =
      profile_text(result.profile) + data_profile_text(result.data_profile, result.profile) +
      fmt::format("Wrote {} after {} at {}{}\n  training    {}\n", styled(printable(path), Style::Bold),
                  counted(last.epoch, "epoch"), pace_text(result.samples_per_second, result.tokens_per_second),
                  kept.epoch == last.epoch ? "" : fmt::format(", with the weights of epoch {}", kept.epoch),
                  metrics_text(kept.loss, kept.accuracy, kept.agreement));
  if (kept.val_loss)
    text += fmt::format("  validation  {}\n", metrics_text(*kept.val_loss, kept.val_accuracy, kept.val_agreement));
  if ((result.is_requantized && result.evaluation) || (result.threshold && result.evaluation->auc) ||
      (result.evaluation && locates(*result.evaluation))) {
    text += fmt::format("  as written  {}, on the {} data\n", figures_text(*result.evaluation), evaluated_data(result));
  }
  if (result.zeros) text += zeros_text(*result.zeros);
  if (result.threshold) text += threshold_text(*result.threshold);
  text += rescaled_text(result.rescaled_outputs);
  if (const std::optional<std::string>& adapter = chosen.settings.saved_adapter)
    text += fmt::format("Wrote {} with the adapters alone\n", styled(printable(*adapter), Style::Bold));
  return text + chosen.text();
}

}  // namespace circlet::app
