#include "jobs/train/open_settings.h"

#include <filesystem>
#include <set>

#include "edit/detector_layers.h"
#include "edit/tail.h"
#include "io/mapped_file.h"
#include "jobs/probe/head_start.h"
#include "jobs/session/add_objective.h"
#include "jobs/train/added_classes.h"
#include "jobs/train/new_predictors.h"
#include "jobs/train/pace.h"
#include "jobs/train/run_identity.h"

namespace circlet {
namespace {

// With more, fine-tuning everything mostly learns the samples by heart, and takes far longer than the head alone.
constexpr Index most_parameters_a_sample = 500;
// A picture with boxes or a mask teaches at each of its places.
constexpr Index most_parameters_a_scene = 5000;

// A new normal sample exceeds the largest of N errors once in N + 1 times.
constexpr Index least_samples_for_threshold = 20;

Index count_held_out(const Dataset& data, double share, std::uint64_t seed) {
  try {
    return data.split(share, seed).second.size();
  } catch (const Error& error) {
    if (error.code() != Code::BadData) throw;
    return 0;
  }
}

bool trains_fitted_head_alone(const Workload& workload, const TrainSettings& settings) {
  // The classes that a detector or a segmenter gains get no fit.
  if (!settings.new_head && !adds_to_classifier(workload.model, workload, settings)) return false;
  if (settings.head_init != HeadInit::Means || settings.augmentation.any()) return false;
  if (!can_fit_head(workload.model, workload.entry, *workload.data)) return false;
  const int head = find_head(workload.model, workload.entry);
  return std::ranges::all_of(workload.selected, [&](const ConstantUse& use) { return use.entry_op == head; });
}

// A detector's new head is the layers that serve only one of its predictors. The old classes need those as they are.
std::vector<std::string> selectors_of_head(const Workload& whole, const TrainSettings& settings) {
  const std::vector<int> branches = whole.detector && settings.new_head
                                        ? find_detector_layers(whole.model, whole.entry).branches
                                        : class_predictors(whole);
  if (branches.empty()) return {std::to_string(find_head(whole.model, whole.entry))};
  std::set<int> operators;
  for (const ConstantUse& use : selectable_uses(whole, ParameterRule::Current)) {
    if (use.is_parameter && std::ranges::binary_search(branches, use.entry_op)) operators.insert(use.entry_op);
  }
  std::vector<std::string> selectors;
  selectors.reserve(operators.size());
  for (const int op : operators) selectors.push_back(std::to_string(op));
  return selectors;
}

}  // namespace

void settle_from_checkpoint(const CheckpointSource& source, TrainSettings& settings) {
  const std::optional<std::string>& path = settings.checkpoint.path;
  if (!path || !settings.checkpoint.resume) return;
  Cluster& cluster = *settings.run.cluster;
  std::error_code unusable;  // which CheckpointFile reports
  const bool is_there = cluster.leads() && std::filesystem::is_regular_file(*path, unusable);
  if (!cluster.any(is_there)) return;
  const Bytes file = cluster.from_leader(is_there ? map_file(*path) : Bytes{});
  adopt_open_settings(parse_checkpoint(file, *path, source).identity, settings);
}

void settle_validation(const Workload& workload, TrainSettings& settings) {
  if (!settings.open.rate || settings.validation_split || !settings.validation.empty()) return;
  if (!workload.data || !workload.data->signals().reconstructs) return;
  for (const double share : {0.2, 0.35, 0.5}) {
    if (count_held_out(*workload.data, share, settings.seed) < least_samples_for_threshold) continue;
    settings.validation_split = share;
    return;
  }
}

void settle_selection(const Prepared& whole, std::optional<Index> samples, TrainSettings& settings) {
  if ((!settings.new_head && !settings.add_classes) || learns_points(whole)) return;
  if (settings.add_classes) {
    const Selection& given = settings.selection;
    if (given.train.empty() && given.freeze.empty() && !given.train_last && !given.train_config)
      settings.trains_head_alone = true;
  } else if (settings.open.selection && samples && !settings.pruning.share) {
    Index parameters = 0;
    for (const Parameter& parameter : whole.forward.parameters) {
      parameters += whole.forward.graph[parameter.variable].count();
    }
    const bool has_scenes = whole.detector || (whole.data && whole.data->labelling() == Labelling::Masks);
    settings.trains_head_alone =
        parameters > (has_scenes ? most_parameters_a_scene : most_parameters_a_sample) * *samples;
  }
  if (settings.trains_head_alone) settings.selection.train = selectors_of_head(whole, settings);
}

void settle_pace(const Training& training, TrainSettings& settings, const std::function<void()>& poll) {
  const OpenSettings& open = settings.open;
  // More epochs would only undo the fit's regularization.
  if (open.epochs && !trains_fitted_head_alone(training, settings)) {
    settings.epochs = choose_epochs(training, settings);
  }
  // Given epochs keep a constant rate, so that raising them later gives what a longer training would have.
  if (open.epochs && open.schedule) settings.schedule.curve = Schedule::Curve::Cosine;
  if (open.rate) settings.optimizer.learning_rate = choose_learning_rate(training, settings, poll);
}

}  // namespace circlet
