// Evaluating a streaming model on clips: each is run call by call, and then the loss meets its highest scores.
#pragma once

#include <optional>

#include "jobs/infer/wake_word_errors.h"
#include "jobs/session/run_calls.h"
#include "jobs/session/session.h"

namespace circlet {

class ScoredClips {
 public:
  // Runs the clips, and replaces the forward pass by one whose input is a clip's highest scores.
  ScoredClips(Prepared& prepared, const RunSettings& settings);

  // As Session::infer on all the data, for a session of that pass.
  Metrics infer(Session& session, const OutputSink& sink, const BatchHooks& hooks) const;
  const std::optional<WakeWordErrors>& wake_word() const { return wake_word_; }

 private:
  std::shared_ptr<const Dataset> data_;
  HighestOutputs highest_;
  std::optional<WakeWordErrors> wake_word_;
};

}  // namespace circlet
