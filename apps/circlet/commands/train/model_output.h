#pragma once

#include <string>

#include "io/output_file.h"
#include "model/model.h"
#include "term/signals.h"

namespace circlet::app {

// The model that -o names. Making one finds out, before any work, whether a model like `source` can be written there.
class ModelOutput {
 public:
  ModelOutput(const std::string& path, const Model& source);

  // Gives the file, for the caller to commit.
  OutputFile& stage(const Model& model);

 private:
  DeferredInterrupts deferred_;  // outlives file_, so that a signal lets it clean up
  Format format_;
  OutputFile file_;
};

}  // namespace circlet::app
