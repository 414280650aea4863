// An invocation on a thread of its own, which waits at each event until its caller asks for the next.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <future>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "circlet/circlet_c.h"
#include "invocation.h"
#include "term/host.h"

namespace circlet::c_api {

// The thread also keeps what a run does to its signal mask and its float modes away from the caller's.
class Job : private app::Host {
 public:
  struct Results {
    std::string report;
    Invocation::Kept kept;
    std::vector<circlet_array> views;  // of the kept arrays
  };

  Job(const std::string& command, const HeldModel* model) : invocation_(command, model) {}
  ~Job() override;

  // Throws once it has started.
  Invocation& setup();

  const circlet_event& next(unsigned wanted, double timeout_seconds);
  void stop();

  // The one that it kept or, while training is held at a step or an epoch, the one so far.
  HeldModel model();

  // After the end.
  const std::optional<app::Failure>& failure() const { return failure_; }
  // Throws unless it has ended well.
  const Results& results() const;

 private:
  enum class State { New, Running, HasEvent, Held, Ended };

  void work();
  void offer(const circlet_event& event, std::string_view text = {});

  void printed(std::string_view text) override { results_.report += text; }
  void logged(std::string_view line, bool is_warning) override;
  void started(const TrainStart& start) override;
  void stepped(const StepReport& step) override;
  void finished_epoch(const EpochReport& epoch) override;
  bool wants_to_stop() const override { return stops_; }

  Invocation invocation_;
  Results results_;
  std::optional<app::Failure> failure_;
  std::function<Model()> model_so_far_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  State state_ = State::New;
  std::atomic<unsigned> wanted_ = 0;
  std::atomic<bool> stops_ = false;
  circlet_event event_{};
  std::string event_text_;
  std::packaged_task<HeldModel()> errand_;  // for the thread, while it is held
  std::thread thread_;
};

}  // namespace circlet::c_api
