#include "process/signals.h"

#include <unistd.h>

#include <atomic>
#include <csignal>

#include "graph/diagnostic.h"

namespace circlet::app {
namespace {

std::atomic<int> deferrals{0};
std::atomic<int> received{0};

void on_interrupt(int signal) {
  const bool repeated = received.exchange(signal) != 0;
  if (deferrals > 0 && !repeated) return;
  _exit(128 + signal);
}

void set_action(int signal, void (*handler)(int)) {
  struct sigaction action = {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigaction(signal, &action, nullptr);
}

}  // namespace

void handle_signals() {
  for (const int signal : {SIGINT, SIGTERM}) set_action(signal, on_interrupt);
  for (const int signal : {SIGPIPE, SIGXFSZ}) set_action(signal, SIG_IGN);
}

DeferredInterrupts::DeferredInterrupts() { ++deferrals; }
DeferredInterrupts::~DeferredInterrupts() { --deferrals; }

void throw_if_interrupted() {
  if (received == 0) return;
  fail(Code::Interrupted, "stopped by {}; the model was not written", received == SIGINT ? "SIGINT" : "SIGTERM");
}

int received_signal() { return received; }

}  // namespace circlet::app
