#include "jobs/export/export.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "compile/runnable.h"
#include "edit/adapters/merge.h"
#include "edit/cut_model.h"
#include "edit/data_metadata.h"
#include "edit/detector_metadata.h"
#include "edit/find_detector.h"
#include "edit/fold_preprocessing.h"
#include "edit/scaling_constants.h"
#include "format/metadata/class_means.h"
#include "format/metadata/metadata.h"
#include "format/metadata/stored_metadata.h"
#include "jobs/export/apply_checkpoint.h"
#include "memory/interpreter_plan.h"
#include "model/drop_unused.h"

namespace circlet {
namespace {

constexpr std::string_view offline_plan_name = "OfflineMemoryAllocation";

// 32-bit words: the format's version, the number of subgraphs, the number of offsets, and the offsets.
Bytes encode(const OfflineOffsets& plan, Index subgraphs) {
  constexpr Index most_bytes = std::numeric_limits<std::int32_t>::max();
  if (plan.bytes > most_bytes) {
    fail(Code::LimitExceeded, "an offline plan holds at most {} bytes of tensors, found {}; drop @offline_plan",
         most_bytes, plan.bytes);
  }
  std::vector<std::int32_t> words = {1, static_cast<std::int32_t>(subgraphs),
                                     static_cast<std::int32_t>(plan.offsets.size())};
  words.insert(words.end(), plan.offsets.begin(), plan.offsets.end());
  return Bytes(std::move(words));
}

Index add_offline_plan(Model& model, const Warn& warn) {
  const OfflineOffsets plan = plan_offline(model);
  set_metadata(model, offline_plan_name, encode(plan, std::ssize(model.subgraphs)));
  if (model.subgraphs.size() > 1) {
    warn({.code = Code::RuntimeWrongResult,
          .message = fmt::format("the offline plan covers {} subgraphs, and older versions of TFLite Micro give each "
                                 "the offsets of the first; compare the outputs on your version",
                                 model.subgraphs.size()),
          .severity = Severity::Warning});
  }
  return plan.bytes;
}

// Ahead of the stages that would drop it, since a plan that is about to be replaced needs no warning.
void drop_offline_plan(Model& model) {
  const std::vector<int> users_before = count_buffer_users(model);
  std::erase_if(model.metadata, [](const Metadata& entry) { return entry.name == offline_plan_name; });
  empty_abandoned_buffers(model, users_before);
}

// A model that circlet cannot run is exported too, and counts as no detector.
std::optional<Detector> runnable_detector(const Model& model, const Entry& entry, const Warn& warn) try {
  require_runnable(model, entry);
  return find_detector(model, entry, {}, Labelling::Plain, warn);
} catch (const Error&) {
  return std::nullopt;
}

std::optional<Detector> described_detector(const Model& model, const Entry& entry, const Warn& warn) {
  std::optional<Detector> detector = runnable_detector(model, entry, warn);
  if (detector && !is_described_detector(model, entry, *detector)) detector.reset();
  return detector;
}

// False where the model is known to give boxes, points or values, of which the largest means nothing.
bool may_give_classes(const Model& model, const RunSettings& settings, const StoredMetadata& stored) {
  const Entry entry = choose_entry(model, settings.entry);
  if (const std::optional<Detector> detector = runnable_detector(model, entry, ignore_warning))
    return detector->kind == Detector::Kind::Grid;
  const DataRecord& record = stored.record;
  if (record.keypoints > 0 || record.signals.reconstructs || settings.data.signals.reconstructs) return false;
  return !stored.class_names.empty() || (record.label_columns.empty() && value_factors_of(model, entry).empty());
}

StoredMetadata stored_for_samples(const Model& model, const RunSettings& settings, const Warn& warn) {
  const Entry entry = choose_entry(model, settings.entry);
  const std::optional<Detector> detector = described_detector(model, entry, warn);
  return read_stored_metadata(model, entry, warn, detector ? &*detector : nullptr);
}

}  // namespace

std::vector<std::string> labels_for_apps(const Model& model, const Warn& warn) {
  const std::optional<Detector> detector = described_detector(model, main_entry(model), warn);
  return detector ? stored_detector_labels(model, *detector, warn) : stored_class_names(model, warn);
}

Exported export_model(Model model, const ExportSettings& settings, const Warn& warn) {
  // A checkpoint fits only the model as it was given, and a plan only the final tensors.
  if (settings.checkpoint) model = apply_checkpoint(std::move(model), *settings.checkpoint, warn);
  const bool may_change_tensors = settings.checkpoint || settings.conversion || !settings.run.entry.outputs.empty();
  if (settings.offline_plan && may_change_tensors) drop_offline_plan(model);
  if (settings.checkpoint) fold_preprocessing(model, warn);

  RunSettings run = settings.run;
  if (const auto path = std::exchange(run.adapter, std::nullopt)) {
    merge_adapters(model, read_adapters(*path), warn);
    drop_metadata(model, class_means_entry);
  }
  if (!run.entry.outputs.empty()) {
    Entry entry =
        choose_entry(model, {.signature = run.entry.signature, .outputs = std::exchange(run.entry.outputs, {})});
    model = cut_model(std::move(model), std::move(entry), warn);
  }
  Exported result{std::move(model)};
  if (settings.conversion) {
    const StoredMetadata stored = run.data.empty() ? StoredMetadata{} : stored_for_samples(result.model, run, warn);
    const bool has_top_class = !run.data.empty() && may_give_classes(result.model, run, stored);
    PrecisionChange change = change_precision(result.model, *settings.conversion, run, stored, warn);
    if (!has_top_class) {
      for (OutputChange& output : change.outputs) output.top_class_agreement.reset();
    }
    result.precision = std::move(change);
  }
  if (settings.circle_plus) result.model = store_settings(std::move(result.model), *settings.circle_plus, warn);
  if (settings.offline_plan) result.offline_plan_bytes = add_offline_plan(result.model, warn);
  return result;
}

}  // namespace circlet
