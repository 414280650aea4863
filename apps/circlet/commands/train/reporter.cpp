#include "commands/train/reporter.h"

#include "cli/effective_settings.h"
#include "commands/plan_memory/plan_report.h"
#include "commands/train/training_page.h"
#include "kernels/cpu.h"
#include "settings/choices.h"
#include "term/host.h"
#include "term/log.h"
#include "term/signals.h"
#include "term/text.h"
#include "term/units.h"

namespace circlet::app {
namespace {

void announce_frozen(const std::vector<FrozenConstant>& frozen) {
  if (frozen.empty()) return;
  constexpr std::size_t most_listed = 5;
  log_progress("Frozen, since they do not look like weights; to train one too, pass --train '*' --train NAME:");
  for (std::size_t i = 0; i < frozen.size(); ++i) {
    const auto log = i < most_listed ? log_progress : log_detail;
    log(fmt::format("  {} {}", printable(frozen[i].name), to_string(frozen[i].shape)));
  }
  if (frozen.size() > most_listed) log_progress(fmt::format("  {} in all, which -v or --json lists", frozen.size()));
}

// `chosen` are the flags that the run has settled for itself.
void announce_run(const TrainStart& start, const std::string& chosen) {
  const TrainSettings& settings = *start.settings;
  log_progress(fmt::format("Training {} on {}", counted(start.trained_parameters, "parameter"),
                           counted(start.samples, start.text ? "row" : "sample")) +
               (start.validation_samples > 0 ? ", and validating on " + grouped(start.validation_samples) : ""));
  if (start.text) {
    log_progress(fmt::format("Text: {}, of which {} count; the longest row has {}",
                             counted(start.text->tokens, "token"), grouped(start.text->counted),
                             grouped(start.longest_row)));
  }
  announce_frozen(start.frozen_by_rule);
  if (!start.class_names.empty()) log_progress("Classes: " + shorten(printable(join(start.class_names, ", ")), 100));
  log_progress(fmt::format("Settings: {} loss, {}, learning rate {:g}, batches of {}",
                           start.objective.empty() ? word_for(loss_choices(), start.loss) : start.objective,
                           word_for(optimizer_choices(), settings.optimizer.optimizer),
                           settings.optimizer.learning_rate, settings.batch_size));
  if (!chosen.empty()) {
    log_progress((start.resumed_step > 0 ? "From the checkpoint:" : "Chosen for this data:") + chosen);
  }
  if (settings.was_restarted && !settings.new_head && start.resumed_step == 0) {
    log_progress("The model knows little of this data, so its last layer starts from a regression");
  }
  const int processes = settings.run.cluster->size();
  log_progress("Plan: " + plan_summary(*start.plan) +
               (processes > 1 ? fmt::format(", on each of {} ranks", processes) : ""));
  for (const std::string& note : plan_notes(*start.plan, PlanMode::Train)) log_progress(note);
  log_detail(fmt::format("{} an epoch, {}, {} kernels", counted(start.steps_per_epoch, "step"),
                         settings.shuffle ? fmt::format("shuffled with seed {}", settings.seed) : "in file order",
                         kernels::simd_target()));
  if (start.resumed_step > 0) {
    log_progress(
        fmt::format("Resuming from {} after step {}", printable(*settings.checkpoint.path), start.resumed_step));
  }
}

}  // namespace

void SignalWatcher::started(const TrainStart& /*start*/) {
  if (has_checkpoint_) defer_repeated_interrupts();
}

bool SignalWatcher::wants_to_stop() { return received_signal() != 0; }

void Reporter::started(const TrainStart& start) {
  SignalWatcher::started(start);
  throw_if_interrupted();
  const std::string chosen = changed_flags(settings_, *start.settings);
  settings_ = *start.settings;
  config_.describe(start.selected);
  frozen_ = start.frozen_by_rule;
  // Opened only now, so that a run that is refused leaves an earlier log as it was.
  if (request_.tensorboard_folder) board_.emplace(*request_.tensorboard_folder, start.resumed_step);
  if (request_.log_path) log_.emplace(*request_.log_path, request_.settings.checkpoint.resume);
  announce_run(start, chosen);
  display_.emplace(settings_.epochs, start.steps_per_epoch, start.resumed_step);
  steps_per_epoch_ = start.steps_per_epoch;
  if (current_host) current_host->started(start);
}

void Reporter::taught(Index samples_so_far, Index samples) {
  constexpr Index reports = 4;
  const Index quarter = samples_so_far * reports / samples;
  if (std::exchange(taught_quarter_, quarter) != quarter)
    log_progress(fmt::format("The teacher has run on {} of {}", grouped(samples_so_far), counted(samples, "sample")));
}

void Reporter::cached(Index /*samples_so_far*/) {
  if (!std::exchange(is_caching_, true)) log_progress("Running the frozen layers once, and caching their outputs");
}

void Reporter::stepped(const StepReport& step) {
  if (log_) log_->write(step);
  if (board_) board_->write(step);
  if (request_.report_path) step_losses_.emplace_back(step.step, step.loss);
  if (current_host) current_host->stepped(step);
  display_->stepped(step);
}

void Reporter::finished_epoch(const EpochReport& epoch) {
  if (log_) log_->write(epoch);
  if (board_) board_->write(epoch);
  if (current_host) current_host->finished_epoch(epoch);
  display_->finished_epoch(epoch);
  source_.require_unchanged();
}

std::string Reporter::page(const TrainResult& result) const {
  return training_page({request_.models[0], request_.outputs[0], &result, step_losses_, steps_per_epoch_,
                        effective_settings(settings_)});
}

}  // namespace circlet::app
