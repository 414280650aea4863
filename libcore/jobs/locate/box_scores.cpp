#include "jobs/locate/box_scores.h"

#include <algorithm>
#include <numeric>

#include "jobs/locate/average_precision.h"
#include "jobs/locate/sample_outputs.h"

namespace circlet {
namespace {

// A centre that lies only in a crowd is neither right nor wrong.
void count_centres(std::span<const FoundObject> found, std::vector<LabelledObject> unclaimed, BoxScores& scores) {
  for (const FoundObject& one : found) {
    if (one.score <= least_cell_score) break;
    const auto holder = [&](bool is_crowd) {
      return std::ranges::find_if(unclaimed, [&](const LabelledObject& object) {
        return object.class_index == one.class_index && object.is_crowd == is_crowd &&
               holds_centre(object.box, one.box);
      });
    };
    ObjectScore& score = scores.classes[one.class_index];
    if (const auto object = holder(false); object != unclaimed.end()) {
      unclaimed.erase(object);
      ++score.right;
      ++score.centres;
    } else if (holder(true) == unclaimed.end()) {
      ++score.centres;
    }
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

bool holds_centre(const Box& box, const Box& found) {
  constexpr double rounding = 1e-6;  // a cell's centre often lies on the very edge of a box
  const double x = (found.left + found.right) / 2, y = (found.top + found.bottom) / 2;
  return std::min({x - box.left, box.right - x, y - box.top, box.bottom - y}) > -rounding;
}

BoxScores score_boxes(Prepared prepared, const RunSettings& settings) {
  const std::shared_ptr<const Dataset> data = prepared.data;
  const std::shared_ptr<const Detector> detector = prepared.detector;
  BoxScores scores{.of_centres = detector->kind == Detector::Kind::Grid};
  const std::vector<std::string>& names = data->class_names();
  for (Index index = 0; index < detector->classes; ++index) {
    scores.classes.push_back({index < std::ssize(names) ? names[index] : std::to_string(index)});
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
