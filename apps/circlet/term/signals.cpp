#include "term/signals.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <string_view>

#include "base/diagnostic.h"
#include "term/host.h"

namespace circlet::app {
namespace {

std::atomic<int> deferrals{0};
std::atomic<int> received{0};
std::atomic<bool> defers_repeats{false};

void on_interrupt(int signal) {
  const bool repeated = received.exchange(signal) != 0;
  if (deferrals > 0 && (!repeated || defers_repeats)) return;
  _exit(128 + signal);
}

void on_bus_error(int /*signal*/) {
  constexpr std::string_view message =
      "circlet: error: the model or a checkpoint was overwritten, or its disk failed, while this run was reading it\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, message.data(), message.size());
  _exit(1);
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
  set_action(SIGBUS, on_bus_error);
}

DeferredInterrupts::DeferredInterrupts() { ++deferrals; }
DeferredInterrupts::~DeferredInterrupts() { --deferrals; }

void defer_repeated_interrupts() { defers_repeats = true; }

void throw_if_interrupted() {
  if (received_signal() == 0) return;
  fail(Code::Interrupted, "stopped by {}; {} written", interrupter(),
       current_host ? "nothing was" : "the model was not");
}

const char* interrupter() {
  if (current_host) return "the caller";
  return received == SIGINT ? "SIGINT" : "SIGTERM";
}

int received_signal() { return current_host && current_host->wants_to_stop() ? SIGINT : received.load(); }

}  // namespace circlet::app
