#include "jobs/train/lessons.h"

#include <utility>

#include "compile/probabilities.h"
#include "data/files/port_files.h"
#include "data/files/words.h"
#include "jobs/session/add_objective.h"
#include "jobs/session/chosen_losses.h"
#include "jobs/train/training.h"
#include "primitives/exchange.h"

namespace circlet {
namespace {

Index last_axis_of(Value output) { return output.rank() == 0 ? 1 : output.shape().back(); }

const Workload& checked_student(const Prepared& student) {
  if (learns_boxes(student) || learns_points(student)) {
    fail(Code::Usage, "@teacher does not go with labelled boxes or keypoints; give the pictures alone");
  }
  if (learns_clips(student)) {
    fail(Code::Usage, "@teacher gives one answer for a sample, so it does not apply to a streaming model's recordings");
  }
  return student;
}

// Converters shuffle outputs, so their names come first.
int teachers_output(const Entry& student, const Entry& teacher, int output) {
  const auto namesake = [&](const Port& port) {
    return std::ranges::find(teacher.outputs, port.signature_name, &Port::signature_name);
  };
  const bool go_by_name = std::ranges::all_of(student.outputs, [&](const Port& port) {
    return !port.signature_name.empty() && namesake(port) != teacher.outputs.end();
  });
  if (go_by_name) return static_cast<int>(namesake(student.outputs[output]) - teacher.outputs.begin());
  if (student.outputs.size() != teacher.outputs.size()) {
    fail(Code::BadData, "expected outputs like the student's, {}, found {}", describe_ports(student.outputs),
         describe_ports(teacher.outputs));
  }
  return output;
}

// Where neither model ends in probabilities, only the labels and the settings tell logits from values.
ScoreKind kind_of_plain_scores(Prepared& student, int output, bool has_names, const TrainSettings& settings) {
  const std::optional<kernels::Loss> loss = chosen_losses(settings.run, student.entry.outputs).of(output).kind;
  const bool has_classes = student.data && student.data->target_kind(output) == TargetKind::Labels;
  const bool are_logits = has_classes || has_names || settings.is_given("temperature");
  if (loss ? !kernels::classifies(*loss) : !are_logits) return ScoreKind::Values;
  const bool are_apart = last_axis_of(student.output(output)) == 1 || (loss && kernels::is_binary(*loss));
  return are_apart ? ScoreKind::Several : ScoreKind::OneOf;
}

RunSettings resources_of(const RunSettings& settings) {
  return {.threads = settings.threads, .memory_budget = settings.memory_budget, .cluster = settings.cluster};
}

}  // namespace

bool has_labels(const Workload& workload, const Dataset& data) {
  for (int output = 0; output < std::ssize(workload.entry.outputs); ++output) {
    if (data.target_kind(output) != TargetKind::None) return true;
  }
  return false;
}

Lessons::Lessons(const Teacher& teacher, Prepared& student, const TrainSettings& settings)
    : teacher_(teacher),
      settings_(settings),
      on_training_data_(teacher.prepared_for(checked_student(student), student.data.get(), settings.run)) {
  teacher.named_in_errors([&] {
    for (int output = 0; output < std::ssize(student.entry.outputs); ++output) {
      subjects_.push_back(match_output(student, output));
    }
    const std::size_t named = student.data ? student.data->class_names().size() : 0;
    if (teacher.class_names().empty() && named > 0 && std::cmp_less(named, last_axis_of(student.output(0)))) {
      fail(Code::BadData,
           "it has {} classes and no names for them, so which of them {} are is unknown; name each by its class's "
           "number from 0, or pass @label_weight 0 if they are no classes",
           last_axis_of(student.output(0)), list_some(student.data->class_names()));
    }
    if (settings.run.memory_budget) {
      Prepared trial = giving_scores(prepare(Workload(on_training_data_)));
      for (int output = 0; output < std::ssize(subjects_); ++output) emit_output(trial.output(output), output);
      compile(std::move(trial), resources_of(settings.run), 1);
    }
  });
  if (!student.validation || settings.validation.empty()) return;
  RunSettings reading = settings.run;
  reading.data.path = settings.validation.path;
  reading.data.inputs = settings.validation.inputs;
  settle_lesson_data(reading.data, DataPurpose::Validation, settings.distillation, ignore_warning);
  on_validation_data_.emplace(teacher.prepared_for(student, student.validation.get(), reading));
}

Lessons::Subject Lessons::match_output(Prepared& student, int output) {
  Prepared& teacher = on_training_data_;
  const int theirs = teachers_output(student.entry, teacher.entry, output);
  const Value own = student.output(output), taught = teacher.output(theirs);
  const std::string own_port = describe_port(student.entry.outputs[output]);
  const Index size = own.count() / student.samples_per_run();
  if (size != taught.count() / teacher.samples_per_run() || (size > 1 && last_axis_of(own) != last_axis_of(taught))) {
    fail(Code::BadData, "expected an output like the student's {}, found {}; @new_head gives the student its classes",
         own_port, describe_port(teacher.entry.outputs[theirs]));
  }
  if (size > last_axis_of(own) && own.rank() > 2 && settings_.augmentation.any()) {
    fail(Code::Usage, "it sees each sample unchanged, so its scores for the places of {} would not move with @augment",
         own_port);
  }
  const std::optional<ScoreKind> own_kind = score_kind_of(own), taught_kind = score_kind_of(taught);
  if (own_cross_entropy(own) && own_cross_entropy(taught) && own_kind != taught_kind) {
    fail(Code::BadData, "it ends in {}, and the student's {} does not; @new_head gives the student the same ending",
         taught_kind == ScoreKind::OneOf ? "SOFTMAX" : "LOGISTIC", own_port);
  }
  if (own_kind == ScoreKind::OneOf || taught_kind == ScoreKind::OneOf) return {theirs, ScoreKind::OneOf};
  const std::optional<kernels::Loss> loss = chosen_losses(settings_.run, student.entry.outputs).of(output).kind;
  if (own_kind || taught_kind) {
    return {theirs, loss && !kernels::classifies(*loss) ? ScoreKind::Values : ScoreKind::Several};
  }
  return {theirs, kind_of_plain_scores(student, output, theirs == 0 && !teacher_.class_names().empty(), settings_)};
}

Prepared Lessons::giving_scores(Prepared teacher) const {
  std::vector<NodeId> scores;
  scores.reserve(subjects_.size());
  for (const auto& [output, kind] : subjects_) scores.push_back(compared_scores(kind, teacher.output(output)).id);
  teacher.forward.outputs = std::move(scores);
  return teacher;
}

Losses Lessons::add_objective_to(Prepared& student, LossOptions options) const {
  const bool learns_labels = !student.data || has_labels(student, *student.data);
  const double label_weight = learns_labels ? settings_.distillation.label_weight : 0;
  if (!learns_labels && (options.class_weights || options.label_smoothing > 0)) {
    fail(Code::Usage, "{} needs labels, and the data has none",
         Message::naming(options.class_weights ? "class_weights" : "label_smoothing"));
  }
  const LossOptions asked = options;
  options.weight *= label_weight;
  for (auto& [output, own] : options.own) own.weight *= label_weight;

  Losses losses;
  const std::vector<TargetKind> targets = student.target_kinds();
  if (learns_labels) {
    losses = add_objective(student, options);
  } else if (student.validation && has_labels(student, *student.validation)) {
    // These weigh nothing, and give the validation its accuracy.
    std::vector<TargetKind> judged(targets.size());
    for (int output = 0; output < std::ssize(judged); ++output)
      judged[output] = student.validation->target_kind(output);
    losses = add_losses(student.forward, student.entry.outputs, judged, options);
  }
  const bool is_alone = losses.objective.empty();
  for (int output = 0; output < std::ssize(subjects_); ++output) {
    if (student.output(output).count() == 0) continue;
    const ScoreKind kind = subjects_[output].kind;
    student.forward.graph.work_on({student.entry.subgraph}, false);
    const Value scores = compared_scores(kind, student.output(output));
    const Value taught = model_target(student.forward.graph, {output, std::string(teacher_part)}, scores.shape());
    const double share = targets[output] == TargetKind::None ? 1 : 1 - label_weight;
    const bool counts_agreement = is_alone && kind != ScoreKind::Values && !losses.has_accuracy();
    if (counts_agreement) losses.accuracy_output = output;
    losses.objective.push_back(distillation_loss(
        scores, taught, {kind, settings_.distillation.temperature, share * asked.of(output).weight, counts_agreement}));
    losses.later_kinds.push_back(kind == ScoreKind::Values  ? kernels::Loss::MeanSquaredError
                                 : kind == ScoreKind::OneOf ? kernels::Loss::CrossEntropy
                                                            : kernels::Loss::BinaryCrossEntropy);
    losses.weights.push_back(share * asked.of(output).weight);
  }
  losses.name = label_weight > 0 ? "distillation and label" : "distillation";
  return losses;
}

void Lessons::give_to(Training& training, const std::function<void(Index done, Index total)>& progress) && {
  const std::shared_ptr<const Dataset> all = on_training_data_.data;
  const std::shared_ptr<const Dataset> all_held_out = on_validation_data_ ? on_validation_data_->data : all;
  const Index total = all->size() + (on_validation_data_ ? all_held_out->size() : 0);
  const auto run = [&](Prepared teacher, Index before) {
    return std::make_shared<const StoredOutputs>(giving_scores(std::move(teacher)), resources_of(settings_.run),
                                                 [&](Index done) { progress(before + done, total); });
  };
  teacher_.named_in_errors([&] {
    std::shared_ptr<const StoredOutputs> outputs = run(std::move(on_training_data_), 0);
    training.taught = std::make_shared<TaughtScores>(outputs, *all, *training.data);
    if (!training.validation) return;
    if (on_validation_data_) outputs = run(std::move(*on_validation_data_), all->size());
    training.taught_validation = std::make_shared<TaughtScores>(outputs, *all_held_out, *training.validation);
  });
  training.teacher_checksum = teacher_.checksum();
}

}  // namespace circlet
