#include "commands/eval/location_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "render/table.h"
#include "term/terminal.h"
#include "term/units.h"

namespace circlet::app {
namespace {

void add_centre_figures(const ObjectScore& score, Json& json) {
  json.add("precision", Json::or_null(score.precision()));
  json.add("recall", Json::or_null(score.recall()));
  json.add("f1", Json::or_null(score.f1()));
}

Json object_score_json(const ObjectScore& score, bool of_centres) {
  Json json = Json::object({{"name", score.name}, {"objects", score.objects}});
  if (of_centres) {
    add_centre_figures(score, json);
    json.add("predicted", score.centres);
    json.add("correct", score.right);
  } else {
    json.add("ap", Json::or_null(score.ap));
    json.add("ap50", Json::or_null(score.ap50));
  }
  return json;
}

std::string object_scores_text(const BoxScores& scores, bool lists_all) {
  constexpr std::size_t most_listed = 20;
  std::vector<ObjectScore> shown = scores.classes;
  std::erase_if(shown, [](const ObjectScore& score) { return score.objects == 0 && score.centres == 0; });
  if (shown.empty()) return "";
  std::string title = "Classes";
  if (!lists_all && shown.size() > most_listed) {
    title = fmt::format("The {} weakest of {} classes (-v lists all)", most_listed, grouped(std::ssize(shown)));
    std::ranges::stable_sort(shown, {},
                             [&](const ObjectScore& score) { return scores.of_centres ? score.f1() : score.ap; });
    shown.resize(most_listed);
  }
  // A table leaves out the columns that stay empty.
  Table table({{"Class", Table::Elastic},
               {"AP", Table::Number},
               {"AP50", Table::Number},
               {"Precision", Table::Number},
               {"Recall", Table::Number},
               {"F1", Table::Number},
               {"Objects", Table::Number}});
  const auto of_boxes = [&](std::optional<double> share) { return scores.of_centres ? "" : share_text(share); };
  const auto of_centres = [&](std::optional<double> share) { return scores.of_centres ? share_text(share) : ""; };
  for (const ObjectScore& score : shown) {
    table.add({score.name, of_boxes(score.ap), of_boxes(score.ap50), of_centres(score.precision()),
               of_centres(score.recall()), of_centres(score.f1()), grouped(score.objects)});
  }
  return heading(title) + table.render();
}

}  // namespace

std::string location_figures_text(const Evaluation& evaluation) {
  if (evaluation.points)
    return fmt::format("mean distance {} of the crop's side", share_text(evaluation.points->mean_distance));
  const ObjectScore& all = evaluation.boxes->all;
  if (!evaluation.boxes->of_centres) return fmt::format("mAP {}, mAP50 {}", share_text(all.ap), share_text(all.ap50));
  return fmt::format("precision {}, recall {}, F1 {}", share_text(all.precision()), share_text(all.recall()),
                     share_text(all.f1()));
}

void add_location_figures(const Evaluation& evaluation, Json& json) {
  if (evaluation.points) {
    json.add("loss", evaluation.points->loss);
    json.add("points", evaluation.points->points);
    return json.add("mean_distance", Json::or_null(evaluation.points->mean_distance));
  }
  const ObjectScore& all = evaluation.boxes->all;
  json.add("objects", all.objects);
  if (evaluation.boxes->of_centres) return add_centre_figures(all, json);
  json.add("map", Json::or_null(all.ap));
  json.add("map50", Json::or_null(all.ap50));
}

std::string location_json(const Evaluation& evaluation) {
  Json json = document_object({{"samples", evaluation.samples}});
  add_location_figures(evaluation, json);
  if (const std::optional<BoxScores>& boxes = evaluation.boxes) {
    json.add("classes", Json::array(boxes->classes, [&](const ObjectScore& score) {
               return object_score_json(score, boxes->of_centres);
             }));
  }
  return json.text() + "\n";
}

std::string location_text(const Evaluation& evaluation, bool lists_all) {
  const std::optional<BoxScores>& boxes = evaluation.boxes;
  return fmt::format("{} with {}: {}\n{}", counted(evaluation.samples, boxes ? "picture" : "object"),
                     boxes ? counted(boxes->all.objects, "object") : counted(evaluation.points->points, "point"),
                     location_figures_text(evaluation), boxes ? object_scores_text(*boxes, lists_all) : "");
}

}  // namespace circlet::app
