#include "commands/failure.h"

#include <new>

#include "commands/budget_remedy.h"
#include "data/files/content_error.h"
#include "jobs/session/budget_errors.h"
#include "render/diagnostics.h"

namespace circlet::app {
namespace {

Failure failure_as_thrown(const Command* command, const Request& request) {
  const auto budget_failure = [&](const OverBudget& error, bool is_language_model) {
    Failure failure{error.diagnostic(), error.least_bytes};
    if (command) failure.own_remedy = budget_remedy(command->name, request, is_language_model);
    return failure;
  };
  try {
    throw;
  } catch (const LanguageModelOverBudget& error) {
    return budget_failure(error, true);
  } catch (const OverBudget& error) {
    return budget_failure(error, false);
  } catch (const TeacherOverBudget& error) {
    return {.diagnostic = error.diagnostic(),
            .own_remedy = compose("Raise @memory_budget, or take a smaller or quantized teacher.")};
  } catch (const ContentError& error) {
    return {.diagnostic = error.diagnostic(), .own_remedy = error.remedy()};
  } catch (const Error& error) {
    return {error.diagnostic()};
  } catch (const std::bad_alloc&) {
    return {{Code::OutOfMemory, "out of memory"}};
  } catch (const std::exception& error) {
    return {{Code::Internal, error.what()}};
  }
}

}  // namespace

Failure caught_failure(const Command* command, const Request& request) {
  Failure failure = failure_as_thrown(command, request);
  if (request.models.size() == 1) failure.diagnostic.message = located_message(request.models[0], failure.diagnostic);
  return failure;
}

Json failure_json(const Failure& failure) {
  Json error = to_json(failure.diagnostic, failure.remedy());
  error.add("least_bytes", failure.least_bytes);
  return error;
}

}  // namespace circlet::app
