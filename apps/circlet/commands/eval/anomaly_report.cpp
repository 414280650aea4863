#include "commands/eval/anomaly_report.h"

#include <fmt/core.h>

#include "render/table.h"
#include "term/units.h"

namespace circlet::app {
namespace {

void add_roc_point(Json& object, const RocPoint& point) {
  object.add("threshold", point.threshold);
  object.add("true_positive_rate", point.true_positive_rate);
  object.add("false_positive_rate", point.false_positive_rate);
}

}  // namespace

void add_anomaly_figures(Json& object, const AnomalyScores& scores) {
  if (scores.normal.empty() && scores.other.empty()) return;
  object.add("normal_samples", scores.normal.size());
  object.add("anomalous_samples", scores.other.size());
  if (scores.best) add_roc_point(object, *scores.best);
  if (!scores.stored) return;
  Json remembered = Json::object({});
  add_roc_point(remembered, *scores.stored);
  object.add("remembered", remembered);
}

std::string anomalies_text(const AnomalyScores& scores) {
  if (scores.normal.empty() && scores.other.empty()) return "";
  const std::string counts =
      fmt::format("{} normal and {} anomalous", grouped(std::ssize(scores.normal)), grouped(std::ssize(scores.other)));
  if (!scores.best) return counts + "; an AUC and a threshold need both kinds\n";
  Table table(
      {{"Threshold"}, {"Error", Table::Number}, {"Anomalies found", Table::Number}, {"False alarms", Table::Number}});
  const auto add = [&](const char* name, const RocPoint& point) {
    table.add({name, fmt::format("{:.6g}", point.threshold), percent_text(point.true_positive_rate),
               percent_text(point.false_positive_rate)});
  };
  add("best here", *scores.best);
  if (scores.stored) add("remembered", *scores.stored);
  return counts + "\n" + table.render();
}

Json threshold_json(const ErrorThreshold& threshold) {
  return Json::object({{"value", threshold.value},
                       {"quantile", threshold.separates_anomalies ? Json() : Json(ErrorThreshold::normal_share)}});
}

std::string threshold_text(const ErrorThreshold& threshold) {
  const std::string reason =
      threshold.separates_anomalies
          ? "best tells the validation data's anomalies"
          : fmt::format("{:g}% of the normal validation samples stay within", 100 * ErrorThreshold::normal_share);
  return fmt::format("  threshold   an error of {:.6g}, which {}\n", threshold.value, reason);
}

}  // namespace circlet::app
