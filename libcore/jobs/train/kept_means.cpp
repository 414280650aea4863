#include "jobs/train/kept_means.h"

#include <algorithm>

#include "edit/classifier_head.h"
#include "edit/tail.h"
#include "fit/class_sums.h"
#include "format/metadata/metadata.h"
#include "jobs/probe/head_start.h"

namespace circlet {

bool keeps_class_means(const Model& original, const Workload& workload, const TrainSettings& settings) {
  const Model& model = workload.model;
  const Entry& entry = workload.entry;
  if (!settings.new_head && !settings.add_classes && find_metadata(original, class_means_entry) == nullptr)
    return false;
  if (entry.subgraph != 0 || workload.detector || !has_classifier_head(model, entry)) return false;
  const bool has_classes =
      ending_of(model, entry) != Ending::Nothing || workload.data->target_kind(0) == TargetKind::Labels;
  return has_classes && can_fit_head(model, entry, *workload.data);
}

void drop_stale_means(Workload& workload, const Model& original, const TrainSettings& settings) {
  const int head =
      keeps_class_means(original, workload, settings) ? read_tail(workload.model, workload.entry).source : -1;
  const auto is_ahead = [&](const ConstantUse& use) { return head < 0 || use.entry_op < head; };
  if (std::ranges::any_of(workload.selected, is_ahead)) drop_metadata(workload.model, class_means_entry);
}

Model with_class_means(Model trained, const Workload& workload, const RunSettings& settings) {
  if (find_metadata(trained, class_means_entry) != nullptr) return trained;
  constexpr Index samples_a_class = 32;
  const Index classes = std::max<Index>(2, workload.entry.outputs[0].shape.back());
  ClassSums sums;
  visit_head_rows(trained, workload.entry, workload.data, samples_a_class * classes, settings,
                  std::bind_front(&ClassSums::add, &sums));
  store_class_means(trained, sums.means());
  return trained;
}

}  // namespace circlet
