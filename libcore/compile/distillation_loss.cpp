#include "compile/distillation_loss.h"

#include "compile/probabilities.h"
#include "primitives/loss.h"
#include "primitives/slot_names.h"
#include "primitives/softmax.h"
#include "primitives/unary.h"

namespace circlet {
namespace {

// No output's ignored labels concern these terms.
constexpr int without_labels = -1;

kernels::Loss loss_of_scores(ScoreKind kind) {
  if (kind == ScoreKind::Values) return kernels::Loss::MeanSquaredError;
  return kind == ScoreKind::OneOf ? kernels::Loss::CrossEntropy : kernels::Loss::BinaryCrossEntropy;
}

}  // namespace

std::optional<ScoreKind> score_kind_of(Value output) {
  if (!is_probability(output)) return std::nullopt;
  // Probabilities that were picked, joined or averaged need not add up to 1 along the last axis.
  const bool is_wide = output.rank() > 0 && output.shape().back() > 1;
  return is_wide && own_cross_entropy(output) == kernels::Loss::CrossEntropy ? ScoreKind::OneOf : ScoreKind::Several;
}

Value compared_scores(ScoreKind kind, Value output) {
  return kind == ScoreKind::Values ? convert(output, Element::Real) : logits_for(loss_of_scores(kind), output);
}

Scalar distillation_loss(Value student, Value teacher, const DistillationTerm& term) {
  prim::Loss fused{.kind = loss_of_scores(term.kind), .output = without_labels};
  if (term.kind == ScoreKind::Values) {
    fused.weight = static_cast<float>(term.weight);
    return {std::string(metric::loss), Seed{student.id, loss(fused, student, teacher).id}};
  }
  const Value softened = affine(student, 1 / term.temperature), taught = affine(teacher, 1 / term.temperature);
  fused.has_one_class = term.kind == ScoreKind::OneOf;
  const Value shares = fused.has_one_class ? softmax(taught) : logistic(taught);

  // The divergence is the student's cross-entropy less the teacher's own.
  fused.weight = static_cast<float>(-term.weight * term.temperature * term.temperature);
  loss(fused, taught, shares);
  fused.weight = -fused.weight;
  fused.counts_accuracy = term.counts_agreement;
  return {std::string(metric::loss), Seed{softened.id, loss(fused, softened, shares).id}};
}

}  // namespace circlet
