#include "commands/train/training_page.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "commands/plan_memory/plan_page.h"
#include "commands/train/review_sections.h"
#include "embedded/charts_js.h"
#include "embedded/classes_js.h"
#include "embedded/curves_js.h"
#include "embedded/training_css.h"
#include "embedded/values_js.h"
#include "render/escape.h"
#include "render/html_page.h"
#include "term/text.h"
#include "term/units.h"

namespace circlet::app {
namespace {

constexpr Index most_curve_points = 600;  // about one a pixel

Index curve_stride(Index points) { return std::max<Index>(1, (points + most_curve_points - 1) / most_curve_points); }

// Rows of [last step, mean, least, most], each for a run of steps, so that a spike survives the thinning.
Json step_rows(std::span<const std::pair<Index, double>> steps) {
  const Index stride = curve_stride(std::ssize(steps));
  std::vector<Json> rows;
  for (Index first = 0; first < std::ssize(steps); first += stride) {
    const auto run = steps.subspan(first, std::min(stride, std::ssize(steps) - first));
    double sum = 0, least = run[0].second, most = least;
    for (const auto& [step, loss] : run) {
      sum += loss;
      least = std::min(least, loss);
      most = std::max(most, loss);
    }
    rows.emplace_back(std::vector<Json>{run.back().first, sum / static_cast<double>(run.size()), least, most});
  }
  return rows;
}

Json epoch_rows(const TrainResult& result) {
  const Index count = std::ssize(result.epochs), stride = curve_stride(count);
  std::vector<Json> rows;
  for (Index i = 0; i < count; ++i) {
    const EpochReport& epoch = result.epochs[i];
    if (i % stride != 0 && i + 1 != count && epoch.epoch != result.kept_epoch) continue;
    rows.push_back(Json::object({{"epoch", epoch.epoch},
                                 {"loss", epoch.loss},
                                 {"accuracy", epoch.accuracy},
                                 {"valLoss", epoch.val_loss},
                                 {"valAccuracy", epoch.val_accuracy}}));
  }
  return rows;
}

// The classes that occur, as [name, actual, predicted, correct], and the matrix's cells that are not 0, as
// [row, column, count] among those classes.
Json occurring_classes(const Evaluation& evaluation) {
  std::vector<std::size_t> shown;
  std::vector<Json> classes, cells;
  for (std::size_t i = 0; i < evaluation.classes.size(); ++i) {
    const ClassScore& score = evaluation.classes[i];
    if (score.actual == 0 && score.predicted == 0) continue;
    shown.push_back(i);
    classes.emplace_back(std::vector<Json>{printable(score.name), score.actual, score.predicted, score.correct});
  }
  for (std::size_t row = 0; row < shown.size() && !evaluation.confusion.empty(); ++row) {
    for (std::size_t column = 0; column < shown.size(); ++column) {
      const Index count = evaluation.confusion[shown[row]][shown[column]];
      if (count > 0) cells.emplace_back(std::vector<Json>{row, column, count});
    }
  }
  return Json::object({{"classes", classes}, {"cells", cells}});
}

std::string headline_figures(const TrainResult& result) {
  std::string html;
  const auto add = [&](std::string_view label, const std::string& value) {
    html += fmt::format("<div><b>{}</b><span class=\"note\">{}</span></div>\n", xml_text(value), label);
  };
  const auto kept = std::ranges::find(result.epochs, result.kept_epoch, &EpochReport::epoch);
  if (!result.epochs.empty()) {
    const EpochReport &last = result.epochs.back(), &epoch = kept == result.epochs.end() ? last : *kept;
    if (epoch.val_accuracy) add("validation accuracy", percent_text(*epoch.val_accuracy));
    if (epoch.val_agreement) add("validation agreement", percent_text(*epoch.val_agreement));
    if (epoch.val_loss) add("validation loss", loss_text(*epoch.val_loss));
    if (epoch.accuracy) add("training accuracy", percent_text(*epoch.accuracy));
    if (epoch.agreement) add("training agreement", percent_text(*epoch.agreement));
    add("training loss", loss_text(epoch.loss));
    add("epoch written", fmt::format("{} of {}", grouped(epoch.epoch), grouped(last.epoch)));
  }
  if (const std::optional<Evaluation>& written = result.evaluation) {
    if (written->mae) add("mean absolute error", loss_text(*written->mae));
    if (written->mean_iou) add("mean IoU", percent_text(*written->mean_iou));
    if (written->boxes && written->boxes->all.ap50) add("mAP at IoU 0.5", percent_text(*written->boxes->all.ap50));
  }
  if (result.zeros) add("zeros in large layers", percent_text(result.zeros->share()));
  if (const double pace = result.tokens_per_second.value_or(result.samples_per_second); pace > 0)
    add(result.tokens_per_second ? "tokens/s" : "samples/s", grouped(std::llround(pace)));
  add("tensor memory", size_text(result.plan.total_bytes()));
  return "<div class=\"figures\">\n" + html + "</div>\n";
}

// What the written model does on the data.
std::string result_sections(const TrainingSummary& summary) {
  const std::optional<Evaluation>& evaluation = summary.result->evaluation;
  if (!evaluation) return "";
  const bool on_validation = summary.result->evaluated_on_validation;
  const std::string about =
      fmt::format("The written model on {}.{}",
                  counted(evaluation->samples, on_validation ? "validation sample" : "training sample"),
                  on_validation ? "" : " It has learnt from these, so expect less on new data: see --val-split.");
  std::string html;
  if (!evaluation->classes.empty()) {
    html =
        fmt::format("<section><h2>Classes</h2><p class=\"note\">{}</p><div id=\"classes\"></div></section>\n", about);
  }
  return html + values_section(summary.result->review, about) + worst_samples_section(summary.result->review, about);
}

std::string settings_section(const TrainingSummary& summary) {
  // A tensor's name may look like a path.
  constexpr std::array naming_flags{"--output", "--train", "--freeze", "--signature", "--input-shape", "--label"};
  std::string rows;
  for (const auto& [flag, value] : summary.settings) {
    const std::string shown = std::ranges::count(naming_flags, flag) > 0 ? value : shown_path(value);
    rows += fmt::format("<div><dt>{}</dt><dd>{}</dd></div>\n", xml_text(flag), value.empty() ? "on" : xml_text(shown));
  }
  return "<section><h2>Settings</h2><dl>\n" + rows + "</dl></section>\n";
}

std::string memory_section(const Plan& plan) {
  std::string notes = plan_summary(plan) + ".";
  for (const std::string& note : plan_notes(plan, PlanMode::Train)) notes += " " + note;
  return fmt::format("<section><h2>Memory plan</h2><p class=\"note\">{}</p><div id=\"plan\"></div></section>\n",
                     xml_text(notes));
}

}  // namespace

std::string training_page(const TrainingSummary& summary) {
  const TrainResult& result = *summary.result;
  const std::string body = fmt::format(
      "<header><h1>{}</h1><span class=\"note\">trained from {}</span></header>\n<main>\n{}"
      "<section><h2>Curves</h2><div id=\"curves\"></div></section>\n{}{}{}</main>",
      xml_text(shown_path(summary.output_path)), xml_text(shown_path(summary.model_path)), headline_figures(result),
      result_sections(summary), settings_section(summary), memory_section(result.plan));
  const Json curves = Json::object({{"epochs", epoch_rows(result)},
                                    {"keptEpoch", result.kept_epoch},
                                    {"steps", step_rows(summary.step_losses)},
                                    {"stepsPerPoint", curve_stride(std::ssize(summary.step_losses))},
                                    {"stepsPerEpoch", summary.steps_per_epoch}});
  const PlanChart chart = plan_chart(result.plan);
  const std::string style = std::string(chart.style) + embedded::training_css;
  const std::string script = std::string(chart.script) + embedded::charts_js + embedded::curves_js +
                             embedded::classes_js + embedded::values_js + R"(
drawCurves(byId("curves"), data.curves);
if (byId("classes")) drawClasses(byId("classes"), data.evaluation);
if (byId("values")) drawValues(byId("values"), data.values);
drawPlan(byId("plan"), data.plan);
)";
  const Json evaluation = result.evaluation ? occurring_classes(*result.evaluation) : Json();
  return html_text({.title = shown_path(summary.output_path),
                    .body = body,
                    .data = Json::object({{"curves", curves},
                                          {"evaluation", evaluation},
                                          {"values", value_pairs_json(result.review)},
                                          {"plan", chart.data}}),
                    .style = style,
                    .script = script});
}

}  // namespace circlet::app
