#include "program.h"

#include <csignal>
#include <cstdlib>

#include "cli/help.h"
#include "cli/parser.h"
#include "commands/failure.h"
#include "kernels/cpu.h"
#include "settings/flag_spelling.h"
#include "term/log.h"
#include "term/signals.h"
#include "term/terminal.h"

namespace circlet::app {
namespace {

// What is known so far, for reporting a failure at any point.
struct Context {
  const Command* command = nullptr;
  Request request;
  bool json = false;
};

int dispatch(const std::vector<std::string>& arguments, std::span<const Command> commands, Cluster& cluster,
             Context& context) {
  const auto [command, rest] = split_command(commands, arguments);
  context.command = command;
  if (asks_for_help(rest)) {
    const int width = terminal(Stream::Out).width;
    if (cluster.leads()) print(command ? command_help(*command, width) : program_help(commands, width));
    return 0;
  }
  if (asks_for_version(rest)) {
    if (cluster.leads()) print("circlet " CIRCLET_VERSION "\n");
    return 0;
  }
  if (!command) reject_missing_command(commands, rest);

  context.request = parse_request(commands, *command, rest);
  context.json = context.request.format == ReportFormat::Json;
  TrainSettings& settings = context.request.settings;
  settings.run.cluster = &cluster;
  if (!settings.run.threads) settings.run.threads = cluster.threads();
  if (const char* target = std::getenv("CIRCLET_SIMD"); target != nullptr && !kernels::use_simd_target(target)) {
    fail(Code::Usage, "CIRCLET_SIMD is '{}'; expected a target that this machine runs, such as {}", target,
         kernels::simd_target());
  }
  return command->run(context.request);
}

int exit_status(Code code) {
  // In a cluster, the signal may have reached only another process.
  if (code == Code::Interrupted) return 128 + (received_signal() != 0 ? received_signal() : SIGTERM);
  return code == Code::Usage ? 2 : 1;
}

void report_failure(const Context& context, Failure failed, int process) {
  Diagnostic& failure = failed.diagnostic;
  if (process > 0) failure.message = compose("rank {}: {}", process, failure.message);
  log_error(with_flags(failure.message), failure.is_multiline);
  const bool lists_bad_files = failure.is_multiline && failure.code == Code::BadData;  // and says what to do
  if (failure.code == Code::Usage) {
    log_hint(fmt::format("See `circlet {}--help`.", context.command ? context.command->name + " " : ""));
  } else if (failure.code != Code::Interrupted && !lists_bad_files) {
    log_hint(with_flags(failed.remedy()));
  }
  if (context.json) try_print(document({{"error", failure_json(failed)}}));
}

}  // namespace

int run_program(const std::vector<std::string>& arguments, std::span<const Command> commands, Cluster& cluster) {
  handle_signals();
  if (!cluster.leads()) log_only_errors();
  Context context{.json = asks_for_json(arguments)};
  std::optional<Failure> failure;
  int status = 1;
  try {
    claim_standard_streams();
    status = dispatch(arguments, commands, cluster, context);
  } catch (const ReaderLeft&) {  // NOLINT(bugprone-empty-catch): nobody is left to tell
  } catch (const PeerFailed&) {  // NOLINT(bugprone-empty-catch): that process reports it
  } catch (const std::exception&) {
    failure = caught_failure(context.command, context.request);
  }
  const Cluster::Ending ending = cluster.end(failure ? exit_status(failure->diagnostic.code) : status);
  if (failure && ending.process == cluster.process()) {
    report_failure(context, *failure, ending.process);
  }
  return ending.status;
}

}  // namespace circlet::app
