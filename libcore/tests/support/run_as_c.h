// Exports a model as C, compiles that strictly with the system's `cc`, and runs it as a process. The arena and each
// buffer are allocations of their exact size, and start as noise. In a build with sanitizers, the C has them too.
#pragma once

#include "jobs/c_export/c_export.h"
#include "support/run_model.h"

namespace circlet::test {

struct CCall {
  NdArrays inputs;
  std::optional<NdArrays> targets;  // floats; with them the call trains, at the settings' rate
};

struct CResult {
  int status = 0;
  double loss = 0;   // of a call that trains
  NdArrays outputs;  // of one that predicts; codes as the reals that they stand for
};

struct CRun {
  std::vector<CResult> results;  // one for each call
  Bytes state;                   // after the last
};

// Throws, with what they printed, if the compiler or the program fails.
CRun run_as_c(const Model& model, const CRequest& request, const std::vector<CCall>& calls);

}  // namespace circlet::test
