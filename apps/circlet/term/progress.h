// The progress bar of a long job.
#pragma once

#include <chrono>
#include <string>

#include "jobs/train/train.h"
#include "quantize/convert/conversion.h"

namespace circlet::app {

// "loss 0.3012, accuracy 89.50%".
std::string metrics_text(double loss, std::optional<double> accuracy, std::optional<double> agreement = {});

// "1,200 samples/s", or tokens where there are any.
std::string pace_text(double samples_per_second, std::optional<double> tokens_per_second);

// Where a run stands, as its progress bar shows it.
struct Progress {
  int epoch = 0, epochs = 0;
  double share_of_epoch = 0;
  double loss = 0;  // the epoch's mean so far
  double samples_per_second = 0;
  double seconds_left = 0;  // of the whole run
  std::optional<double> tokens_per_second;
};

// Narrower than `width`, since a line that wraps cannot be redrawn.
std::string progress_line(const Progress& progress, int width);

// Announces the decoding of pictures or clips on stderr, with a bar on a terminal, and gives up at SIGINT or SIGTERM.
DecodeProgress decoding_display();

// Shows the stages of a conversion on a terminal, and gives up at SIGINT or SIGTERM. A total of 0 is not known.
StageProgress stage_display();

// A line an epoch on stderr and, on a terminal, a bar between them.
class ProgressDisplay {
 public:
  ProgressDisplay(int epochs, Index steps_per_epoch, Index resumed_step);

  void stepped(const StepReport& step);
  void finished_epoch(const EpochReport& epoch);

 private:
  using Clock = std::chrono::steady_clock;

  int epochs_;
  Index steps_per_epoch_;
  Index resumed_step_;
  bool draws_bar_;
  Clock::time_point run_start_ = Clock::now(), epoch_start_ = run_start_, last_draw_ = run_start_;
  Index epoch_samples_ = 0, epoch_tokens_ = 0;
  double epoch_loss_sum_ = 0;
};

}  // namespace circlet::app
