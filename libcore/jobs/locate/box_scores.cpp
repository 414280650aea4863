#include "jobs/locate/box_scores.h"

#include <algorithm>
#include <numeric>

#include "jobs/locate/average_precision.h"
#include "jobs/locate/claim_object.h"
#include "jobs/locate/sample_outputs.h"
#include "jobs/session/class_name.h"

namespace circlet {
namespace {

void count_centres(std::span<const FoundObject> found, std::vector<LabelledObject> unclaimed, BoxScores& scores) {
  for (const FoundObject& one : found) {
    if (one.score <= least_cell_score) break;
    const Claim claim = claim_object(one, unclaimed, /*by_centres=*/true);
    ObjectScore& score = scores.classes[one.class_index];
    if (claim == Claim::Right) ++score.right;
    if (claim != Claim::InCrowd) ++score.centres;
  }
}

void set_precisions(const std::vector<std::optional<LevelPrecisions>>& table, BoxScores& scores) {
  const auto judged =
      static_cast<double>(std::ranges::count_if(table, [](const auto& row) { return row.has_value(); }));
  for (std::size_t row = 0; row < table.size(); ++row) {
    if (!table[row]) continue;
    ObjectScore& score = scores.classes[row];
    score.ap = std::accumulate(table[row]->begin(), table[row]->end(), 0.0) / overlap_levels;
    score.ap50 = table[row]->front();
    scores.all.ap = scores.all.ap.value_or(0) + *score.ap / judged;
    scores.all.ap50 = scores.all.ap50.value_or(0) + *score.ap50 / judged;
  }
}

}  // namespace

BoxScores score_boxes(Prepared prepared, const RunSettings& settings) {
  const std::shared_ptr<const Dataset> data = prepared.data;
  const std::shared_ptr<const Detector> detector = prepared.detector;
  BoxScores scores{.of_centres = detector->kind == Detector::Kind::Grid};
  for (Index index = 0; index < detector->classes; ++index) {
    scores.classes.push_back({name_or_number(data->class_names(), index)});
  }
  AveragePrecision precision(detector->classes);
  for_each_sample(std::move(prepared), settings, [&](Index sample, std::span<const SampleOutput> outputs) {
    const std::vector<FoundObject> found = decode_objects(*detector, outputs);
    std::vector<LabelledObject> objects = data->objects(sample);
    for (const LabelledObject& object : objects) scores.classes[object.class_index].objects += object.is_crowd ? 0 : 1;
    if (scores.of_centres) return count_centres(found, std::move(objects), scores);
    precision.add_picture(data->picture(sample).id.value_or(sample), found, objects);
  });
  if (!scores.of_centres) set_precisions(precision.finish(), scores);
  for (const ObjectScore& score : scores.classes) {
    scores.all.objects += score.objects;
    scores.all.centres += score.centres;
    scores.all.right += score.right;
  }
  return scores;
}

}  // namespace circlet
