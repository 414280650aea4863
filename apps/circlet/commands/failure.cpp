#include "commands/failure.h"

#include <new>

#include "commands/budget_remedy.h"
#include "data/files/content_error.h"
#include "memory/over_budget.h"
#include "render/diagnostics.h"

namespace circlet::app {
namespace {

Failure failure_as_thrown() {
  try {
    throw;
  } catch (const OverBudget& error) {
    return {error.diagnostic(), error.least_bytes};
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
  Failure failure = failure_as_thrown();
  if (failure.least_bytes && command) failure.own_remedy = budget_remedy(command->name, request);
  if (request.models.size() == 1) failure.diagnostic.message = located_message(request.models[0], failure.diagnostic);
  return failure;
}

Json failure_json(const Failure& failure) {
  Json error = to_json(failure.diagnostic, failure.remedy());
  error.add("least_bytes", failure.least_bytes);
  return error;
}

}  // namespace circlet::app
