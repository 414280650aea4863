#include "job.h"

#include <algorithm>
#include <chrono>
#include <csignal>
#include <utility>

#include "commands/train/training_log.h"

namespace circlet::c_api {
namespace {

constexpr circlet_event timeout_event{.kind = CIRCLET_EVENT_TIMEOUT, .text = ""};
constexpr circlet_event end_event{.kind = CIRCLET_EVENT_END, .text = ""};
constexpr double longest_timeout_seconds = 1e8;  // more could overflow the clock

// A write to a closed pipe, or past `ulimit -f`, then fails with an error and leaves the process alive.
void block_write_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGPIPE, SIGXFSZ}) sigaddset(&signals, number);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

}  // namespace

Job::~Job() {
  stop();
  if (thread_.joinable()) thread_.join();
}

Invocation& Job::setup() {
  const std::lock_guard lock(mutex_);
  if (state_ != State::New) fail(Code::Usage, "the job has started, so its settings cannot change");
  return invocation_;
}

const circlet_event& Job::next(unsigned wanted, double timeout_seconds) {
  std::unique_lock lock(mutex_);
  wanted_ = wanted;
  if (state_ == State::New) thread_ = std::thread([this] { work(); });
  if (state_ == State::New || state_ == State::Held) state_ = State::Running;
  changed_.notify_all();
  const std::chrono::duration<double> timeout(timeout_seconds >= 0 ? std::min(timeout_seconds, longest_timeout_seconds)
                                                                   : longest_timeout_seconds);
  if (!changed_.wait_for(lock, timeout, [this] { return state_ != State::Running; })) return timeout_event;
  if (state_ == State::Ended) return end_event;
  state_ = State::Held;
  return event_;
}

void Job::stop() {
  const std::lock_guard lock(mutex_);
  stops_ = true;
  changed_.notify_all();
}

HeldModel Job::model() {
  std::unique_lock lock(mutex_);
  if (state_ == State::Ended) {
    lock.unlock();
    const std::optional<HeldModel>& kept = results().kept.model;
    if (!kept) fail(Code::Usage, "the job kept no model: see circlet_job_keep_output()");
    return *kept;
  }
  if (state_ != State::Held || stops_ || (event_.kind != CIRCLET_EVENT_STEP && event_.kind != CIRCLET_EVENT_EPOCH)) {
    fail(Code::Usage, "a job has a model at its end, or while its training is held at a step or an epoch");
  }
  errand_ = std::packaged_task<HeldModel()>([this] { return invocation_.written(model_so_far_()); });
  std::future<HeldModel> so_far = errand_.get_future();
  changed_.notify_all();
  lock.unlock();
  return so_far.get();
}

const Job::Results& Job::results() const {
  const std::lock_guard lock(mutex_);
  if (state_ != State::Ended || failure_) fail(Code::Usage, "only a job that has ended well has results");
  return results_;
}

void Job::work() {
  block_write_signals();
  app::current_host = this;
  try {
    results_.kept = invocation_.run();
    for (const KeptArray& array : results_.kept.arrays) results_.views.push_back(array.view());
  } catch (const std::exception&) {
    failure_ = invocation_.caught_failure();
  }
  const std::lock_guard lock(mutex_);
  state_ = State::Ended;
  changed_.notify_all();
}

// After a stop there are no more events, so the last one stays as its reader has it.
void Job::offer(const circlet_event& event, std::string_view text) {
  if ((wanted_ & static_cast<unsigned>(event.kind)) == 0) return;
  std::unique_lock lock(mutex_);
  if (stops_) return;
  event_text_ = text;
  event_ = event;
  event_.text = event_text_.c_str();
  state_ = State::HasEvent;
  changed_.notify_all();
  for (;;) {
    changed_.wait(lock, [this] { return state_ == State::Running || stops_ || errand_.valid(); });
    if (!errand_.valid()) return;
    std::packaged_task<HeldModel()> errand = std::exchange(errand_, {});
    lock.unlock();
    errand();
    lock.lock();
  }
}

void Job::logged(std::string_view line, bool is_warning) {
  const std::int32_t kind = is_warning ? CIRCLET_EVENT_WARNING : CIRCLET_EVENT_PROGRESS;
  offer({kind}, line);
}

void Job::started(const TrainStart& start) { model_so_far_ = start.model_so_far; }

void Job::stepped(const StepReport& step) {
  offer({CIRCLET_EVENT_STEP, step.epoch, step.step, step.loss, step.learning_rate});
}

void Job::finished_epoch(const EpochReport& epoch) {
  offer({.kind = CIRCLET_EVENT_EPOCH, .epoch = epoch.epoch, .loss = epoch.loss},
        app::with_epoch(app::Json::object({}), epoch).text());
}

}  // namespace circlet::c_api
