#include "jobs/train/added_classes.h"

#include <algorithm>
#include <cmath>

#include "data/class_numbers.h"
#include "data/files/odd_data.h"
#include "data/files/words.h"
#include "data/given_class_names.h"
#include "edit/classifier_head.h"
#include "edit/data_metadata.h"
#include "edit/shared_head.h"
#include "edit/tail.h"
#include "fit/added_units.h"
#include "jobs/probe/head_start.h"

namespace circlet {
namespace {

constexpr Index most_replayed_rows = 256, least_replayed_rows = 16, replay_share_of_budget = 16;

Index units_of_output(const Workload& workload) { return workload.entry.outputs[0].shape.back(); }

std::vector<std::string> numerals_below(Index count) {
  std::vector<std::string> numerals(count);
  for (Index number = 0; number < count; ++number) numerals[number] = std::to_string(number);
  return numerals;
}

Replay empty_replay(const ClassifierHead& head, const Workload& workload, const RunSettings& settings) {
  Index rows = most_replayed_rows;
  if (const std::optional<Index> budget = settings.memory_budget) {
    const Index affordable = *budget / replay_share_of_budget / (head.features() * Index{sizeof(float)});
    rows = std::clamp(affordable, least_replayed_rows, rows);
  }
  return {rows, head.features(), units_of_output(workload) - head.classes(), head.ending != Ending::Logistic};
}

// Those of another head, as after a cut, say nothing of this one.
ClassMeans means_of_head(const Model& model, const Entry& entry, const ClassifierHead& head, const Warn& warn) {
  ClassMeans stored = stored_class_means(model, warn);
  const bool fit =
      entry.subgraph == 0 && stored.classes == head.classes() && std::ssize(stored.spread) == head.features();
  return fit ? stored : ClassMeans{};
}

void warn_of_guessed_classes(const ClassMeans& means, Index old_classes, const Warn& warn) {
  const Index guessed = old_classes - std::distance(means.means.begin(), means.means.lower_bound(old_classes));
  if (guessed == 0) return;
  warn_of_odd_data(warn,
                   "the model stores no mean embeddings for {} of its {} classes, so a new class may claim samples "
                   "of those; a few in the data, of the classes that matter most, guard against that",
                   guessed, old_classes);
}

}  // namespace

Classes classes_after_adding(const Model& original, const Entry& entry, Index old_classes, const DataRequest& data) {
  if (!data.may_have_targets()) fail(Code::Usage, "@add_classes needs data, whose classes it appends");
  std::vector<std::string> known = read_stored_metadata(original, entry, ignore_warning).class_names;
  const bool has_names = std::ssize(known) == old_classes;
  const std::vector<std::string> given = given_class_names(data);
  if (!has_names && std::ssize(given) > old_classes) return {std::ssize(given), given};
  if (!has_names) known = numerals_below(old_classes);

  // Numbers up to twice the old classes' are those of classes, unless the model has such numbers as names.
  const bool has_numbers_as_names = are_numerals(known) && known != numerals_below(old_classes);
  const Classes found = find_classes(data, kernels::Loss::CrossEntropy, has_numbers_as_names ? 0 : 2 * old_classes);
  const std::vector<std::string> names =
      with_added_classes(known, found.names.empty() ? numerals_below(found.count) : found.names);
  if (std::ssize(names) == old_classes) {
    fail(Code::BadData, "@add_classes: the model has all of the data's classes; train without it{}",
         found.names.empty() ? compose(", or name the data's numbers with @class_names") : Message{});
  }
  return {std::ssize(names), names == numerals_below(std::ssize(names)) ? std::vector<std::string>() : names};
}

bool adds_to_classifier(const Model& original, const Workload& workload, const TrainSettings& settings) {
  return settings.add_classes && !workload.detector && has_classifier_head(original, workload.entry);
}

std::optional<Replay> select_added_units(const Model& original, const Workload& whole, TrainSettings& settings,
                                         const Warn& warn) {
  const ClassifierHead head = read_classifier_head(original, whole.entry);
  const std::vector<Index> counts = whole.data->class_counts(0);
  if (counts.empty()) fail(Code::BadData, "@add_classes needs targets for the first output");
  const Index lacking = std::count(counts.begin(), counts.begin() + head.classes(), 0);
  if (lacking == 0 && !settings.open.selection && !settings.trains_head_alone) return std::nullopt;

  const int op = find_head(whole.model, whole.entry);
  const auto is_elsewhere = [&](const ConstantUse& use) { return use.entry_op != op; };
  if (!settings.open.selection && !settings.trains_head_alone && std::ranges::any_of(whole.selected, is_elsewhere)) {
    warn_of_odd_data(warn,
                     "the data has no samples of {} of the model's {} classes, which other layers would forget, so "
                     "only the new classes' weights train",
                     lacking, head.classes());
  }
  Replay replay = empty_replay(head, whole, settings.run);
  settings.trains_head_alone = true;
  settings.selection = {.train = {fmt::format("{}=last{}", op, replay.units)}, .rule = settings.selection.rule};
  return replay;
}

void start_added_units(const Model& original, Model& headed, const Workload& workload, const TrainSettings& settings,
                       std::optional<Replay>& replay, const Warn& warn, const std::function<void()>& poll) {
  const Entry& entry = workload.entry;
  const ClassifierHead old = read_classifier_head(original, entry);
  const Replay sizes = empty_replay(old, workload, settings.run);
  AddedUnitsFit fit({old.map.weights, old.map.bias}, means_of_head(original, entry, old, warn), sizes,
                    bytes_for_fit(settings.run));
  visit_head_rows(headed, entry, workload.data, samples_for_fit(sizes.units), settings.run,
                  [&](std::span<const float> features, std::span<const float> targets) {
                    poll();
                    if (!std::ranges::all_of(features, [](float value) { return std::isfinite(value); })) {
                      fail(Code::Diverged, "the embeddings that the head reads are not finite on this data");
                    }
                    fit.add(features, targets);
                  });
  AddedUnits added = std::move(fit).solve(settings.seed);
  warn_of_guessed_classes(added.means, old.classes(), warn);

  HeadWeights head = old.map;
  head.weights.insert(head.weights.end(), added.map.weights.begin(), added.map.weights.end());
  head.bias.insert(head.bias.end(), added.map.bias.begin(), added.map.bias.end());
  head.results.include(with_headroom(added.results));
  Cluster& cluster = *settings.run.cluster;
  for (std::vector<float>* values :
       {&head.weights, &head.bias, &added.replay.features, &added.replay.offsets, &added.replay.weights}) {
    cluster.follow_leader(std::as_writable_bytes(std::span(*values)));
  }
  cluster.follow_leader(std::as_writable_bytes(std::span(&head.results, 1)));
  edit_shared_head(headed, entry, [&](const Entry& each) { set_head_weights(headed, each, head); });
  store_class_means(headed, entry.subgraph == 0 ? added.means : ClassMeans{});
  if (replay) replay = std::move(added.replay);
}

}  // namespace circlet
