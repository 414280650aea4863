#include "term/progress.h"

#include <algorithm>
#include <cmath>

#include "term/log.h"
#include "term/signals.h"
#include "term/terminal.h"
#include "term/units.h"

namespace circlet::app {
namespace {

constexpr std::chrono::milliseconds redraw_interval{100};

std::string epoch_label(int epoch, int epochs) {
  return fmt::format("Epoch {:>{}}/{}", epoch, std::to_string(epochs).size(), epochs);
}

}  // namespace

std::string metrics_text(double loss, std::optional<double> accuracy, std::optional<double> agreement) {
  if (agreement) return fmt::format("loss {}, agreement {}", loss_text(loss), percent_text(*agreement));
  return fmt::format("loss {}{}", loss_text(loss), accuracy ? ", accuracy " + percent_text(*accuracy) : "");
}

std::string pace_text(double samples_per_second, std::optional<double> tokens_per_second) {
  return grouped(std::llround(tokens_per_second.value_or(samples_per_second))) +
         (tokens_per_second ? " tokens/s" : " samples/s");
}

std::string progress_line(const Progress& progress, int width) {
  // Sized by the terminal alone, so that it does not jitter as the figures change.
  const int bar_width = std::min(30, width - 68);
  std::string line = epoch_label(progress.epoch, progress.epochs);
  if (bar_width >= 5) {
    const auto filled = static_cast<int>(progress.share_of_epoch * bar_width);
    line += fmt::format(" [{:<{}}]", std::string(filled, '='), bar_width);
  }
  line += fmt::format(" {:3.0f}%  loss {}  {}  {} left", 100 * progress.share_of_epoch, loss_text(progress.loss),
                      pace_text(progress.samples_per_second, progress.tokens_per_second),
                      duration_text(progress.seconds_left));
  return line.substr(0, width - 1);
}

DecodeProgress decoding_display() {
  return [draws_bar = shows_status(), last_draw = std::chrono::steady_clock::now()](Index done, Index total) mutable {
    throw_if_interrupted();
    const auto now = std::chrono::steady_clock::now();
    if (done == total && total > 1) {
      log_progress(fmt::format("Decoded {}", counted(total, "file")));
    } else if (draws_bar && now - last_draw >= redraw_interval) {
      last_draw = now;
      show_status(total == 0 ? "Tokenizing" : fmt::format("Decoding files: {} of {}", grouped(done), grouped(total)));
    }
  };
}

StageProgress stage_display() {
  return [draws_bar = shows_status(), last_draw = std::chrono::steady_clock::now()](std::string_view stage, Index done,
                                                                                    Index total) mutable {
    throw_if_interrupted();
    const auto now = std::chrono::steady_clock::now();
    if (!draws_bar || now - last_draw < redraw_interval) return;
    last_draw = now;
    const std::string line = fmt::format("{}: {}{}", stage, grouped(done), total > 0 ? " of " + grouped(total) : "");
    show_status(line.substr(0, terminal(Stream::Err).width - 1));
  };
}

ProgressDisplay::ProgressDisplay(int epochs, Index steps_per_epoch, Index resumed_step)
    : epochs_(epochs), steps_per_epoch_(steps_per_epoch), resumed_step_(resumed_step), draws_bar_(shows_status()) {}

void ProgressDisplay::stepped(const StepReport& step) {
  if (!draws_bar_) return;
  epoch_samples_ += step.samples;
  epoch_tokens_ += step.tokens.value_or(0);
  epoch_loss_sum_ += step.loss * step.samples;
  const Clock::time_point now = Clock::now();
  if (now - last_draw_ < redraw_interval) return;
  last_draw_ = now;

  using Seconds = std::chrono::duration<double>;
  const double steps_left = static_cast<double>(epochs_) * steps_per_epoch_ - step.step;
  Progress progress{.epoch = step.epoch,
                    .epochs = epochs_,
                    .share_of_epoch = static_cast<double>((step.step - 1) % steps_per_epoch_ + 1) / steps_per_epoch_,
                    .loss = epoch_loss_sum_ / epoch_samples_,
                    .samples_per_second = epoch_samples_ / Seconds(now - epoch_start_).count(),
                    .seconds_left = Seconds(now - run_start_).count() / (step.step - resumed_step_) * steps_left};
  if (step.tokens)
    progress.tokens_per_second = static_cast<double>(epoch_tokens_) / Seconds(now - epoch_start_).count();
  show_status(progress_line(progress, terminal(Stream::Err).width));
}

void ProgressDisplay::finished_epoch(const EpochReport& epoch) {
  const std::string validation =
      epoch.val_loss ? "; validation " + metrics_text(*epoch.val_loss, epoch.val_accuracy, epoch.val_agreement) : "";
  const std::string figures = fmt::format("{}: {}{}", epoch_label(epoch.epoch, epochs_),
                                          metrics_text(epoch.loss, epoch.accuracy, epoch.agreement), validation);
  const std::string pace = fmt::format(" ({}, {})", duration_text(epoch.seconds),
                                       pace_text(epoch.samples_per_second, epoch.tokens_per_second));
  // The bar has shown the pace, so a narrow terminal can do without it and keep to a line an epoch.
  const bool is_cramped = draws_bar_ && std::ssize(figures) + std::ssize(pace) > terminal(Stream::Err).width;
  log_progress(is_cramped ? figures : figures + pace);
  epoch_start_ = Clock::now();
  epoch_samples_ = epoch_tokens_ = 0;
  epoch_loss_sum_ = 0;
}

}  // namespace circlet::app
