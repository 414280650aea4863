// Distillation: which of a teacher's outputs a student learns and how, and the teacher's one pass over the data.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "compile/distillation_loss.h"
#include "jobs/train/teacher.h"

namespace circlet {

struct Training;

bool has_labels(const Workload& workload, const Dataset& data);

class Lessons {
 public:
  // Opens the student's data for the teacher. Throws unless their outputs match, or if the teacher cannot run within
  // the budget. The teacher outlives this.
  Lessons(const Teacher& teacher, Prepared& student, const TrainSettings& settings);

  // The teacher's term for each output, and the labels' where the training or the validation data has any.
  Losses add_objective_to(Prepared& student, LossOptions options) const;

  // Runs the teacher on all the data, and leaves its scores with the training. `progress` may throw.
  void give_to(Training& training, const std::function<void(Index done, Index total)>& progress) &&;

 private:
  struct Subject {
    int output = 0;  // the teacher's
    ScoreKind kind = ScoreKind::Values;
  };

  Subject match_output(Prepared& student, int output);
  Prepared giving_scores(Prepared teacher) const;

  const Teacher& teacher_;
  TrainSettings settings_;
  Prepared on_training_data_;
  std::optional<Prepared> on_validation_data_;  // where that has files of its own
  std::vector<Subject> subjects_;               // by the student's output
};

}  // namespace circlet
