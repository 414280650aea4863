#include "jobs/infer/evaluate.h"

#include <atomic>
#include <cmath>

#include "base/limits.h"
#include "jobs/probe/picture_range.h"
#include "jobs/session/session.h"

namespace circlet {
namespace {

// Takes pairs of a wanted and a predicted class.
class Confusion : public OutputSink {
 public:
  Confusion(Index classes, const std::vector<std::string>& names) : classes_(classes) {
    for (Index index = 0; index < classes; ++index) {
      classes_[index].name = index < std::ssize(names) ? names[index] : std::to_string(index);
    }
    if (classes <= limits::confusion_classes) matrix_.assign(classes, std::vector<Index>(classes));
  }

  void write(int /*output*/, Index /*run*/, std::span<const float> /*values*/) const override {}
  void write(int /*output*/, Index /*run*/, std::span<const Index> pair) const override {
    const Index actual = pair[0], predicted = pair[1];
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
  mutable std::vector<ClassScore> classes_;
  mutable std::vector<std::vector<Index>> matrix_;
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
  const Losses losses = add_losses(prepared.forward, prepared.entry.outputs, prepared.target_kinds(),
                                   {.kind = settings.loss, .reports_classes = true});
  Session session(compile(std::move(prepared), settings, inference_batch(data)));
  Confusion confusion(losses.classes, losses.accuracy_output == 0 ? data.class_names() : std::vector<std::string>{});
  const Metrics sums = session.infer({data}, &confusion);
  // Only now, to name the sample at fault: reading all the data twice would slow every evaluation.
  if (!std::isfinite(sums[metric::loss])) {
    data.check_values();
    fail(Code::BadData,
         "expected a finite loss, found {}: the model's outputs are no numbers, or too large; `circlet validate` finds "
         "weights that are not finite",
         std::abs(sums[metric::loss]));
  }
  const auto samples = static_cast<double>(data.size());
  Evaluation evaluation{data.size(), losses.first_kind, sums[metric::loss] / samples,
                        losses.has_accuracy() ? std::optional(sums[metric::correct] / samples) : std::nullopt};
  confusion.move_into(evaluation);
  return evaluation;
}

}  // namespace circlet
