// A program that runs a command inside itself, and takes the terminal's place.
#pragma once

#include <string_view>

#include "term/log.h"

namespace circlet {
struct TrainStart;
struct StepReport;
struct EpochReport;
}  // namespace circlet

namespace circlet::app {

// On a thread that has one, nothing reaches the standard streams, and signals play no part.
class Host {
 public:
  virtual ~Host() = default;
  virtual void printed(std::string_view text) = 0;
  virtual void logged(std::string_view line, bool is_warning) = 0;
  virtual void started(const TrainStart& start) = 0;
  virtual void stepped(const StepReport& step) = 0;
  virtual void finished_epoch(const EpochReport& epoch) = 0;
  virtual bool wants_to_stop() const = 0;

  Verbosity verbosity = Verbosity::Normal;
};

// The calling thread's. The program has none.
inline thread_local Host* current_host = nullptr;

}  // namespace circlet::app
