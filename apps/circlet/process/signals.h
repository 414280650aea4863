#pragma once

namespace circlet::app {

// SIGINT and SIGTERM end the program at once, with status 128 + the signal.
// SIGPIPE and SIGXFSZ are ignored, so that the write that caused them fails with an error.
void handle_signals();

// While one lives, the first SIGINT or SIGTERM waits for throw_if_interrupted(), so that destructors can clean up.
class DeferredInterrupts {
 public:
  DeferredInterrupts();
  ~DeferredInterrupts();
  DeferredInterrupts(const DeferredInterrupts&) = delete;
  DeferredInterrupts& operator=(const DeferredInterrupts&) = delete;
};

void throw_if_interrupted();

// 0 until one arrives.
int received_signal();

}  // namespace circlet::app
