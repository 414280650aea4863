#include "jobs/train/headed_model.h"

#include <utility>

#include "compile/runnable.h"
#include "compile/scored_outputs.h"
#include "data/find_classes.h"
#include "edit/classifier_head.h"
#include "edit/data_metadata.h"
#include "edit/new_head.h"
#include "edit/operands.h"
#include "edit/shared_head.h"
#include "edit/tail.h"
#include "fit/class_sums.h"
#include "format/metadata/metadata.h"
#include "format/metadata/stale_metadata.h"
#include "format/metadata/stored_metadata.h"
#include "jobs/probe/head_start.h"
#include "jobs/session/chosen_losses.h"
#include "jobs/train/added_classes.h"
#include "jobs/train/kept_means.h"
#include "jobs/train/new_predictors.h"
#include "jobs/train/pace.h"
#include "jobs/train/points_model.h"
#include "jobs/train/teacher.h"
#include "jobs/train/training_data.h"
#include "jobs/train/wanted_classes.h"

namespace circlet {
namespace {

constexpr Index least_samples_to_spare = 64;

Classes classes_of_head(const TrainSettings& settings, std::optional<kernels::Loss> loss) {
  Classes classes = wanted_classes(settings, loss);
  if (classes.kind == Classes::Kind::OneOf) require_two_classes(classes.count, settings);
  return classes;
}

Ending ending_for(const Classes& classes, std::optional<kernels::Loss> loss) {
  if (classes.kind == Classes::Kind::Values) return Ending::Nothing;
  const bool is_one_of_many = classes.kind == Classes::Kind::OneOf && classes.count > 1;
  return is_one_of_many && !(loss && kernels::is_binary(*loss)) ? Ending::Softmax : Ending::Logistic;
}

struct NewHead {
  std::vector<std::string> class_names;
  HeadShape shape;
};

NewHead plan_new_head(const Entry& entry, const TrainSettings& settings, const Teacher* teacher) {
  const std::optional<kernels::Loss> loss = chosen_losses(settings.run, entry.outputs).of(0).kind;
  const Classes classes = teacher != nullptr ? teacher->classes() : classes_of_head(settings, loss);
  if (settings.classes.value_or(classes.count) != classes.count)
    fail(Code::BadData, "@classes is {}, but the teacher has {} classes", *settings.classes, classes.count);
  return {classes.names, {classes.count, ending_for(classes, loss), settings.head_init == HeadInit::Means}};
}

// start_added_units() gives the old units their weights back.
NewHead plan_longer_head(const Model& model, const Entry& entry, const TrainSettings& settings) {
  const ClassifierHead old = read_classifier_head(model, entry);
  const Classes classes = classes_after_adding(model, entry, old.classes(), settings.run.data);
  return {classes.names, {classes.count, old.ending, true}};
}

Model with_other_classes(const Model& model, const TrainSettings& settings, const Warn& warn, const Teacher* teacher) {
  const Entry chosen = choose_entry(model, settings.run.entry);
  require_runnable(model, chosen);
  const Labelling labelling = labelling_of(settings.run.data);
  if (std::optional<Model> renewed = with_new_predictors(model, chosen, labelling, settings, warn)) {
    return std::move(*renewed);
  }
  Model headed = model;
  if (const Index keypoints = labelling == Labelling::Keypoints ? count_keypoints(settings.run.data) : 0;
      keypoints > 0) {
    fit_to_keypoints(headed, chosen, keypoints, settings);
    drop_memory_plans(headed, warn);
    return headed;
  }
  const Entry entry = ahead_of_decisions(model, chosen);
  declare_decoded_shapes(headed);
  const NewHead head =
      settings.add_classes ? plan_longer_head(headed, entry, settings) : plan_new_head(entry, settings, teacher);
  const std::vector<int> edited = edit_shared_head(
      headed, entry, [&](const Entry& each) { replace_head(headed, each, head.shape, settings.seed); });
  const auto has_other_operators = [&](int subgraph) {
    return headed.subgraphs[subgraph].operators.size() != model.subgraphs[subgraph].operators.size();
  };
  if (std::ranges::any_of(edited, has_other_operators)) drop_operator_lists(headed, warn);
  drop_memory_plans(headed, warn);
  drop_label_columns(headed, entry);
  drop_metadata(headed, class_means_entry);
  if (std::ranges::count(edited, 0) > 0) store_class_names(headed, head.class_names, warn);
  return headed;
}

}  // namespace

// The label that the model ignores is no class to add, and says nothing of a new head's classes.
Model headed_model(const Model& model, const TrainSettings& settings, const Warn& warn, const Teacher* teacher) {
  if (teacher != nullptr && !settings.new_head) return teacher->naming_classes_of(model, settings.run.entry, warn);
  if (!settings.new_head && !settings.add_classes) return model;
  if (settings.run.data.signals.reconstructs) {
    fail(Code::Usage, "@reconstruct needs the model's own output: leave {} out",
         Message::naming(settings.new_head ? "new_head" : "add_classes"));
  }
  const Entry entry = choose_entry(model, settings.run.entry);
  TrainSettings remembering = settings;
  if (std::optional<Index>& label = remembering.run.data.ignore_label; settings.add_classes && !label) {
    label = read_stored_metadata(model, entry, ignore_warning).record.ignore_label;
  }
  Model headed = with_other_classes(model, remembering, warn, teacher);
  if (settings.new_head) store_ignored_label(headed, entry, std::nullopt);
  if (DataRecord record = stored_record(headed, ignore_warning); std::exchange(record.signals.reconstructs, false))
    store_record(headed, record);
  return headed;
}

void start_head(Model& headed, const Prepared& prepared, const TrainSettings& settings,
                const std::function<void()>& poll) {
  const Entry& entry = prepared.entry;
  if (settings.head_init != HeadInit::Means || !can_fit_head(headed, entry, *prepared.data)) return;
  // Where other layers train too, the trials for a rate need samples that the head has not seen.
  const int op = find_head(headed, entry);
  const bool has_company =
      !settings.trains_head_alone &&
      std::ranges::any_of(prepared.selected, [&](const ConstantUse& use) { return use.entry_op != op; });
  const Index size = prepared.data->size(),
              unseen = has_company && size >= least_samples_to_spare ? most_judged_samples(*prepared.data) : 0;
  ClassSums sums;
  const bool keeps_means = keeps_class_means(headed, prepared, settings);
  const auto note_row = [&](std::span<const float> features, std::span<const float> targets) {
    if (keeps_means) sums.add(features, targets);
  };
  HeadWeights head = fit_head(headed, entry, prepared.data, size - unseen, settings.run,
                              class_weights_of(*prepared.data, 0, settings.class_weights), poll, note_row);
  if (keeps_means) store_class_means(headed, sums.means());
  for (const std::span<std::byte> values :
       {std::as_writable_bytes(std::span(head.weights)), std::as_writable_bytes(std::span(head.bias)),
        std::as_writable_bytes(std::span(&head.results, std::size_t{1}))}) {
    settings.run.cluster->follow_leader(values);
  }
  edit_shared_head(headed, entry, [&](const Entry& each) { set_head_weights(headed, each, head); });
}

}  // namespace circlet
