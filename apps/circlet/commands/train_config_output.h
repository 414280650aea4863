// The output of --save-train-config.
#pragma once

#include <optional>
#include <span>

#include "cli/request.h"
#include "io/output_file.h"
#include "term/signals.h"

namespace circlet::app {

// The file that --save-train-config names; without the flag, this does nothing. Making one finds out, before any work,
// whether it can be written.
class TrainConfigOutput {
 public:
  TrainConfigOutput(const Request& request, const Model& model);

  // Throws if a config cannot express the selection, and warns of what onert-micro would get wrong under it.
  void describe(std::span<const ConstantUse> trained);
  // Null without the flag.
  OutputFile* file() { return file_ ? &*file_ : nullptr; }

 private:
  const Request& request_;
  const Model& model_;
  std::optional<DeferredInterrupts> deferred_;  // outlives file_, so that a signal lets it clean up
  std::optional<OutputFile> file_;
};

}  // namespace circlet::app
