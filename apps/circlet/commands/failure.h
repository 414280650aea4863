// Why a command failed, from whatever it threw.
#pragma once

#include <optional>

#include "base/diagnostic.h"
#include "base/shape.h"
#include "cli/command.h"
#include "render/json.h"

namespace circlet::app {

struct Failure {
  Diagnostic diagnostic;
  std::optional<Index> least_bytes;
  std::optional<Message> own_remedy;  // in place of its code's

  Message remedy() const { return own_remedy.value_or(info(diagnostic.code).remedy); }
};

// Call it while handling a std::exception. The command, which may be null, and the request are those known so far.
Failure caught_failure(const Command* command, const Request& request);

Json failure_json(const Failure& failure);

}  // namespace circlet::app
