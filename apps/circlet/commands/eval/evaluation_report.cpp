#include "commands/eval/evaluation_report.h"

#include <fmt/core.h>

#include <algorithm>

#include "commands/eval/anomaly_report.h"
#include "commands/eval/location_report.h"
#include "commands/eval/wake_word_report.h"
#include "render/json.h"
#include "render/table.h"
#include "term/progress.h"
#include "term/text.h"
#include "term/units.h"

namespace circlet::app {
namespace {

constexpr std::size_t most_listed_classes = 20;
constexpr std::size_t most_listed_mistakes = 10;
constexpr int narrowest_row_label = 10;

using ClassIndexes = std::vector<std::size_t>;
using Share = std::optional<double> (ClassScore::*)() const;

ClassIndexes classes_that_occur(const Evaluation& evaluation) {
  ClassIndexes indexes;
  for (std::size_t i = 0; i < evaluation.classes.size(); ++i) {
    if (evaluation.classes[i].actual > 0 || evaluation.classes[i].predicted > 0) indexes.push_back(i);
  }
  return indexes;
}

// Over the classes that have targets. One that is never predicted has a precision of 0 here, or failing it altogether
// would raise the mean.
std::optional<double> mean_over_classes(const Evaluation& evaluation, Share share) {
  double sum = 0, count = 0;
  for (const ClassScore& score : evaluation.classes) {
    if (score.actual == 0) continue;
    sum += (score.*share)().value_or(0);
    ++count;
  }
  return count > 0 ? std::optional(sum / count) : std::nullopt;
}

std::string auc_text(std::optional<double> area) { return area ? fmt::format("{:.4f}", *area) : "-"; }

bool ranks_labels(const Evaluation& evaluation) { return evaluation.auc && evaluation.confusion.empty(); }

// An output with several positions has a label for each.
std::string count_title(const Evaluation& evaluation) {
  Index labels = 0;
  for (const ClassScore& score : evaluation.classes) labels += score.actual;
  if (evaluation.mean_iou) return "Pixels";
  return labels == evaluation.samples ? "Samples" : "Labels";
}

std::string class_scores_text(const Evaluation& evaluation, ClassIndexes shown, bool lists_all) {
  std::string title = "Classes";
  if (!lists_all && shown.size() > most_listed_classes) {
    title = fmt::format("The {} of {} classes with the lowest recall (-v lists all)", most_listed_classes,
                        grouped(std::ssize(shown)));
    std::ranges::stable_sort(shown, {}, [&](std::size_t i) {
      return std::pair(evaluation.classes[i].recall().value_or(2), -evaluation.classes[i].actual);
    });
    shown.resize(most_listed_classes);
  }
  std::vector<Table::Column> columns{
      {"Class", Table::Elastic}, {"Precision", Table::Number}, {"Recall", Table::Number}, {"F1", Table::Number}};
  if (evaluation.mean_iou) columns.push_back({"IoU", Table::Number});
  if (ranks_labels(evaluation)) columns.push_back({"AUC", Table::Number});
  columns.push_back({count_title(evaluation), Table::Number});
  Table table(std::move(columns));
  for (const std::size_t i : shown) {
    const ClassScore& score = evaluation.classes[i];
    std::vector<std::string> cells{score.name, share_text(score.precision()), share_text(score.recall()),
                                   share_text(score.f1())};
    if (evaluation.mean_iou) cells.push_back(share_text(score.iou()));
    if (ranks_labels(evaluation)) cells.push_back(auc_text(score.auc));
    cells.push_back(grouped(score.actual));
    table.add(std::move(cells));
  }
  return heading(title) + table.render() +
         fmt::format("  Mean over the classes: precision {}, recall {}, F1 {}\n",
                     share_text(mean_over_classes(evaluation, &ClassScore::precision)),
                     share_text(mean_over_classes(evaluation, &ClassScore::recall)),
                     share_text(mean_over_classes(evaluation, &ClassScore::f1)));
}

// Columns are headed by the classes' names or, if `numbered`, by numbers that the rows then explain.
// Nothing if that is wider than the terminal.
std::optional<std::string> confusion_grid(const Evaluation& evaluation, const ClassIndexes& shown, bool numbered) {
  std::vector<Table::Column> columns = {{"", Table::Number}, {"", Table::Elastic}};
  int width = 2 + narrowest_row_label + (numbered ? 2 + display_width(std::to_string(shown.back())) : 0);
  for (const std::size_t predicted : shown) {
    columns.push_back(
        {numbered ? std::to_string(predicted) : printable(evaluation.classes[predicted].name), Table::Number});
    Index most = 0;
    for (const std::size_t actual : shown) most = std::max(most, evaluation.confusion[actual][predicted]);
    width += 2 + std::max(display_width(columns.back().title), display_width(grouped(most)));
  }
  if (width > terminal(Stream::Out).width) return std::nullopt;

  Table table(std::move(columns));
  for (const std::size_t actual : shown) {
    std::vector<std::string> cells = {numbered ? std::to_string(actual) : "", evaluation.classes[actual].name};
    for (const std::size_t predicted : shown) {
      const Index count = evaluation.confusion[actual][predicted];
      cells.push_back(count > 0 ? grouped(count) : ".");
    }
    table.add(std::move(cells));
  }
  return heading("Confusion matrix (rows are actual, columns predicted)") + table.render();
}

std::string commonest_mistakes(const Evaluation& evaluation, const ClassIndexes& shown, bool lists_all) {
  struct Mistake {
    std::size_t actual, predicted;
    Index count;
  };
  std::vector<Mistake> mistakes;
  for (const std::size_t actual : shown) {
    for (const std::size_t predicted : shown) {
      const Index count = evaluation.confusion[actual][predicted];
      if (actual != predicted && count > 0) mistakes.push_back({actual, predicted, count});
    }
  }
  std::ranges::stable_sort(mistakes, std::greater(), &Mistake::count);
  if (!lists_all) mistakes.resize(std::min(mistakes.size(), most_listed_mistakes));

  Table table({{"Actual", Table::Elastic}, {"Predicted", Table::Elastic}, {count_title(evaluation), Table::Number}});
  for (const auto& [actual, predicted, count] : mistakes) {
    table.add({evaluation.classes[actual].name, evaluation.classes[predicted].name, grouped(count)});
  }
  return heading("Commonest mistakes (--json has the whole matrix)") + table.render();
}

std::string confusion_text(const Evaluation& evaluation, const ClassIndexes& shown, bool lists_all) {
  if (evaluation.confusion.empty()) return "";
  for (const bool numbered : {false, true}) {
    if (const auto grid = confusion_grid(evaluation, shown, numbered)) return *grid;
  }
  return commonest_mistakes(evaluation, shown, lists_all);
}

Json class_score_json(const Evaluation& evaluation, const ClassScore& score) {
  return Json::object({{"name", score.name},
                       {"precision", Json::or_null(score.precision())},
                       {"recall", Json::or_null(score.recall())},
                       {"f1", Json::or_null(score.f1())},
                       {"iou", evaluation.mean_iou ? Json::or_null(score.iou()) : Json()},
                       {"auc", ranks_labels(evaluation) ? Json::or_null(score.auc) : Json()},
                       {"samples", score.actual},
                       {"predicted", score.predicted},
                       {"correct", score.correct}});
}

}  // namespace

void add_figures(Json& object, const Evaluation& evaluation) {
  if (locates(evaluation)) return add_location_figures(evaluation, object);
  const auto class_json = [&](const ClassScore& score) { return class_score_json(evaluation, score); };
  object.add("loss", evaluation.loss);
  object.add("perplexity", evaluation.perplexity());
  object.add("tokens", evaluation.tokens);
  object.add("accuracy", evaluation.accuracy);
  object.add("auc", evaluation.auc);
  if (evaluation.anomalies) add_anomaly_figures(object, *evaluation.anomalies);
  object.add("mae", evaluation.mae);
  object.add("mean_iou", evaluation.mean_iou);
  object.add("mean_precision", mean_over_classes(evaluation, &ClassScore::precision));
  object.add("mean_recall", mean_over_classes(evaluation, &ClassScore::recall));
  object.add("mean_f1", mean_over_classes(evaluation, &ClassScore::f1));
  if (!evaluation.classes.empty()) object.add("classes", Json::array(evaluation.classes, class_json));
}

std::string figures_text(const Evaluation& evaluation) {
  if (locates(evaluation)) return location_figures_text(evaluation);
  std::string text = metrics_text(evaluation.loss, evaluation.accuracy);
  if (evaluation.tokens) text += ", perplexity " + loss_text(*evaluation.perplexity());
  if (evaluation.auc) text += ", AUC " + auc_text(evaluation.auc);
  if (evaluation.mean_iou) text += ", mean IoU " + percent_text(*evaluation.mean_iou);
  if (evaluation.mae) text += ", mean absolute error " + loss_text(*evaluation.mae);
  return text;
}

std::string evaluation_json(const Evaluation& evaluation, const std::string& loss_name) {
  if (locates(evaluation)) return location_json(evaluation);
  Json object = document_object({{"samples", evaluation.samples}, {"loss_function", loss_name}});
  add_figures(object, evaluation);
  if (!evaluation.confusion.empty()) object.add("confusion_matrix", evaluation.confusion);
  if (evaluation.wake_word) object.add("wake_word", wake_word_json(*evaluation.wake_word));
  return object.text() + "\n";
}

std::string evaluation_text(const Evaluation& evaluation, const std::string& loss_name, bool lists_all) {
  if (locates(evaluation)) return location_text(evaluation, lists_all);
  const std::string data = evaluation.tokens ? fmt::format("{}, scored on {}", counted(evaluation.samples, "row"),
                                                           counted(*evaluation.tokens, "token"))
                                             : counted(evaluation.samples, "sample");
  std::string text = fmt::format("{}: {} {}\n", data, loss_name, figures_text(evaluation));
  if (evaluation.anomalies) text += anomalies_text(*evaluation.anomalies);
  if (const ClassIndexes shown = classes_that_occur(evaluation); !shown.empty()) {
    text += class_scores_text(evaluation, shown, lists_all) + confusion_text(evaluation, shown, lists_all);
  }
  if (evaluation.wake_word) text += wake_word_text(*evaluation.wake_word);
  return text;
}

}  // namespace circlet::app
