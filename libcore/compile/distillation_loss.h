// The objective that draws a student's output toward a teacher's.
#pragma once

#include <optional>

#include "compile/objective.h"

namespace circlet {

// How the numbers of an output are compared.
enum class ScoreKind {
  OneOf,    // the logits of a softmax along the last axis
  Several,  // each the logit of a yes or a no
  Values,
};

// Nothing for an output that is no probability: its numbers may be logits or values.
std::optional<ScoreKind> score_kind_of(Value output);

// What is compared of either model's output. Logits are taken ahead of a softmax or a logistic, and of its rounding.
Value compared_scores(ScoreKind kind, Value output);

struct DistillationTerm {
  ScoreKind kind = ScoreKind::OneOf;
  double temperature = 1;
  double weight = 1;
  bool counts_agreement = false;  // in the metric `correct`: whether both give the same class. Not for values.
};

// Adds weight T^2 KL(teacher / T || student / T) to the metric `loss`, as a mean over a sample's rows; for values, the
// weight times their mean squared difference. Both operands are compared_scores() of one shape, and the teacher's are
// usually a model_target().
Scalar distillation_loss(Value student, Value teacher, const DistillationTerm& term);

}  // namespace circlet
