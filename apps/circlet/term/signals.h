// What signals do to the program.
#pragma once

namespace circlet::app {

// SIGINT and SIGTERM end the program at once, with status 128 + the signal.
// SIGPIPE and SIGXFSZ are ignored, so that the write that caused them fails with an error.
// A mapped file that is cut short ends it with a message, and status 1.
void handle_signals();

// While one lives, the first SIGINT or SIGTERM waits for throw_if_interrupted(), so that destructors can clean up.
class DeferredInterrupts {
 public:
  DeferredInterrupts();
  ~DeferredInterrupts();
  DeferredInterrupts(const DeferredInterrupts&) = delete;
  DeferredInterrupts& operator=(const DeferredInterrupts&) = delete;
};

// From now on, further signals wait as the first does, since a checkpoint is to be saved.
void defer_repeated_interrupts();

void throw_if_interrupted();

// 0 until one arrives.
int received_signal();
// After that: "SIGINT", "SIGTERM", or "the caller" under a host.
const char* interrupter();

}  // namespace circlet::app
