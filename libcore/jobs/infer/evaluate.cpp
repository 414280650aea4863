#include "jobs/infer/evaluate.h"

#include <atomic>
#include <cmath>

#include "base/limits.h"
#include "jobs/probe/picture_range.h"
#include "jobs/session/session.h"

namespace circlet {
namespace {

class Confusion : public ClassTally {
 public:
  Confusion(Index classes, const std::vector<std::string>& names) : classes_(classes) {
    for (Index index = 0; index < classes; ++index) {
      classes_[index].name = index < std::ssize(names) ? names[index] : std::to_string(index);
    }
    if (classes <= limits::confusion_classes) matrix_.assign(classes, std::vector<Index>(classes));
  }

  void count(Index actual, Index predicted) override {
    const auto add_one = [](Index& counter) { std::atomic_ref(counter).fetch_add(1, std::memory_order_relaxed); };
    add_one(classes_[actual].actual);
    add_one(classes_[predicted].predicted);
    if (actual == predicted) add_one(classes_[actual].correct);
    if (!matrix_.empty()) add_one(matrix_[actual][predicted]);
  }

  void move_into(Evaluation& evaluation) {
    evaluation.classes = std::move(classes_);
    evaluation.confusion = std::move(matrix_);
  }

 private:
  std::vector<ClassScore> classes_;
  std::vector<std::vector<Index>> matrix_;
};

}  // namespace

Evaluation evaluate(const Model& model, const RunSettings& settings, const Warn& warn) {
  if (!settings.data.may_have_targets())
    fail(Code::Usage, "evaluating needs data with targets: pass @data, or both @input and @target");
  Prepared prepared = with_picture_range(prepare(model, settings, nullptr, warn, {DataPurpose::Evaluation}), settings);
  prepared.data->check_targets();
  return evaluate(std::move(prepared), settings);
}

Evaluation evaluate(Prepared prepared, const RunSettings& settings) {
  const Dataset& data = *prepared.data;
  const Losses losses = add_losses(prepared.forward, prepared.entry.outputs, prepared.target_kinds(), {settings.loss});
  Session session(compile(std::move(prepared), settings, inference_batch(data)));
  Confusion confusion(losses.classes, losses.accuracy_output == 0 ? data.class_names() : std::vector<std::string>{});
  if (losses.classes > 0) session.executor().count_classes(&confusion);
  const Metrics sums = session.infer({data});
  // Only now, to name the sample at fault: reading all the data twice would slow every evaluation.
  if (!std::isfinite(sums.loss)) {
    data.check_values();
    fail(Code::BadData,
         "expected a finite loss, found {}: the model's outputs are no numbers, or too large; `circlet validate` finds "
         "weights that are not finite",
         std::abs(sums.loss));
  }
  const auto samples = static_cast<double>(data.size());
  Evaluation evaluation{data.size(), losses.first_kind, sums.loss / samples,
                        losses.has_accuracy() ? std::optional(sums.correct / samples) : std::nullopt};
  confusion.move_into(evaluation);
  return evaluation;
}

}  // namespace circlet
