#include "program.h"

#include <cstdlib>
#include <new>

#include "cli/help.h"
#include "cli/parser.h"
#include "commands/commands.h"
#include "kernels/cpu.h"
#include "memory/over_budget.h"
#include "report/diagnostics.h"
#include "report/log.h"
#include "report/terminal.h"
#include "signals.h"

namespace circlet::app {
namespace {

// What is known so far, for reporting a failure at any point.
struct Context {
  const Command* command = nullptr;
  Request request;
  bool json = false;
};

int dispatch(const std::vector<std::string>& arguments, Context& context) {
  const auto [command, rest] = split_command(all_commands(), arguments);
  context.command = command;
  if (asks_for_help(rest)) {
    const int width = terminal(Stream::Out).width;
    print(command ? command_help(*command, width) : program_help(all_commands(), width));
    return 0;
  }
  if (asks_for_version(rest)) {
    print("circlet " CIRCLET_VERSION "\n");
    return 0;
  }
  if (!command) reject_missing_command(all_commands(), rest);

  context.request = parse_request(all_commands(), *command, rest);
  context.json = context.request.format == ReportFormat::Json;
  if (const char* target = std::getenv("CIRCLET_SIMD"); target != nullptr && !kernels::use_simd_target(target)) {
    fail(Code::Usage, "CIRCLET_SIMD is '{}'; expected a target that this machine runs, such as {}", target,
         kernels::simd_target());
  }
  return command->run(context.request);
}

int exit_status(Code code) {
  if (code == Code::Interrupted) return 128 + received_signal();
  return code == Code::Usage ? 2 : 1;
}

int report_failure(const Context& context, Diagnostic failure, std::optional<Index> least_bytes = {}) {
  if (context.request.models.size() == 1) failure.message = located_message(context.request.models[0], failure);
  log_error(failure.message);
  if (failure.code == Code::Usage) {
    log_hint(fmt::format("See `circlet {}--help`.", context.command ? context.command->name + " " : ""));
  } else if (failure.code != Code::Interrupted) {
    log_hint(info(failure.code).remedy);
  }
  Json error = to_json(failure);
  error.add("least_bytes", least_bytes);
  if (context.json) try_print(document({{"error", error}}));
  return exit_status(failure.code);
}

}  // namespace

int run_program(const std::vector<std::string>& arguments) {
  handle_signals();
  Context context{.json = asks_for_json(arguments)};
  try {
    claim_standard_streams();
    return dispatch(arguments, context);
  } catch (const ReaderLeft&) {
    return 1;
  } catch (const OverBudget& error) {
    return report_failure(context, error.diagnostic(), error.least_bytes);
  } catch (const Error& error) {
    return report_failure(context, error.diagnostic());
  } catch (const std::bad_alloc&) {
    return report_failure(context, {Code::OutOfMemory, "out of memory"});
  } catch (const std::exception& error) {
    return report_failure(context, {Code::Internal, error.what()});
  }
}

}  // namespace circlet::app
