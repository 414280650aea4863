#include "commands/predict/prediction_report.h"

#include <fmt/core.h>

#include <utility>

#include "commands/predict/calls_report.h"
#include "commands/predict/errors_report.h"
#include "commands/predict/findings_report.h"
#include "render/escape.h"
#include "render/json.h"
#include "render/table.h"
#include "term/text.h"
#include "term/units.h"

namespace circlet::app {
namespace {

// Visits the sample's name, its first row if it is a window of a log, and the guess.
template <class Visit>
void for_each_guess(const Ranking& ranking, Visit visit) {
  for (Index row = 0; row < std::ssize(ranking.guesses); ++row) {
    const Dataset& data = *ranking.data;
    const Index sample = row / ranking.per_sample;
    visit(data.sample_name(sample), data.holds_logs() ? std::to_string(data.first_row(sample)) : "",
          ranking.guesses[row]);
  }
}

template <class Row>
void write_guess_rows(const Ranking& ranking, std::string header, const WriteText& write, Row row) {
  RowWriter rows(write, std::move(header));
  for_each_guess(ranking, [&](const auto&... parts) { rows.add(row(parts...)); });
  rows.flush();
}

bool has_only_ascii_names(const Ranking& ranking) {
  bool all = true;
  for_each_guess(ranking, [&](const std::string& sample, const std::string&, const Guess& guess) {
    all = all && is_ascii(sample) && is_ascii(ranking.class_name(guess.class_index));
  });
  return all;
}

Json guesses_json(const Ranking& ranking) {
  const bool has_files = ranking.data->names_files();
  return Json::indexed(ranking.guesses.size(), [&](Index row) {
    const Index sample = row / ranking.per_sample;
    const Guess& guess = ranking.guesses[row];
    Json json = Json::object({{"sample", sample}});
    if (has_files) json.add("file", ranking.data->sample_name(sample));
    if (ranking.data->holds_logs()) json.add("row", ranking.data->first_row(sample));
    add_guess(json, ranking, guess);
    return json;
  });
}

std::string_view what_is_predicted(const Prediction& prediction) {
  if (prediction.errors) return "errors";
  if (prediction.ranking) return prediction.ranking->has_classes() ? "classes" : "values";
  return prediction.findings->sought().kind == Sought::Objects ? "objects" : "keypoints";
}

}  // namespace

std::string exact_score(const Ranking& ranking, double score) {
  return ranking.is_integer ? fmt::format("{:.0f}", score) : fmt::format("{}", static_cast<float>(score));
}

std::string rounded_score(const Ranking& ranking, double score) {
  if (ranking.is_integer) return exact_score(ranking, score);
  return ranking.kind == ScoreKind::Probability ? fmt::format("{:.4f}", score) : fmt::format("{:.6g}", score);
}

void add_guess(Json& json, const Ranking& ranking, const Guess& guess) {
  if (ranking.has_classes()) {
    json.add("class", ranking.class_name(guess.class_index));
    json.add("class_index", guess.class_index);
  }
  json.add(ranking.has_classes() ? "score" : "value", guess.score);
}

void write_ranking_text(const Ranking& ranking, const WriteText& write) {
  NameColumn samples(ranking.data->names_files() ? "File" : "Sample"), rows("Row"), classes("Class");
  const bool has_rows = ranking.data->holds_logs();
  for_each_guess(ranking, [&](const std::string& sample, const std::string& row, const Guess& guess) {
    samples.widen(sample);
    rows.widen(row);
    classes.widen(ranking.class_name(guess.class_index));
  });
  const std::string header =
      samples.title() + (has_rows ? rows.title() : "") + (ranking.has_classes() ? classes.title() + "Score" : "Value");
  write_guess_rows(ranking, styled(header, Style::Dim) + "\n", write,
                   [&](const auto& sample, const auto& row, const Guess& guess) {
                     return samples.cell(sample) + (has_rows ? rows.cell(row) : "") +
                            (ranking.has_classes() ? classes.cell(ranking.class_name(guess.class_index)) : "") +
                            rounded_score(ranking, guess.score) + "\n";
                   });
}

void write_ranking_csv(const Ranking& ranking, const WriteText& write) {
  const bool has_rows = ranking.data->holds_logs();
  const std::string names =
      fmt::format("file,{}{}", has_rows ? "row," : "", ranking.has_classes() ? "class,score" : "value");
  const std::string header = csv_header(names, has_only_ascii_names(ranking));
  write_guess_rows(ranking, header, write, [&](const std::string& sample, const std::string& row, const Guess& guess) {
    const std::string class_field = ranking.has_classes() ? csv_text(ranking.class_name(guess.class_index)) + "," : "";
    return fmt::format("{},{}{}{}\n", csv_text(sample), has_rows ? row + "," : "", class_field,
                       exact_score(ranking, guess.score));
  });
}

std::string written_files_text(const Prediction& prediction) {
  const std::string samples =
      prediction.calls ? counted(prediction.calls->calls(), "call") : counted(prediction.samples, "sample");
  std::string text;
  for (const std::optional<OutputFile>* file : {&prediction.table, &prediction.results}) {
    if (!*file) continue;
    text += fmt::format("Wrote the {} of {} to {}\n", what_is_predicted(prediction), samples,
                        styled(printable((*file)->path()), Style::Bold));
  }
  if (prediction.files.empty()) return text;
  Table table({{"File", Table::Elastic}, {"Output", Table::Elastic}, {"Type"}, {"Shape"}});
  for (const Prediction::File& file : prediction.files) {
    table.add({file.path, file.output, to_string(file.type), to_string(file.shape)});
  }
  return fmt::format("{}Wrote the outputs of {}\n{}", text, samples, table.render());
}

void write_prediction_json(const Prediction& prediction, const WriteText& write) {
  const auto file_json = [](const Prediction::File& file) {
    return Json::object(
        {{"path", file.path}, {"name", file.output}, {"type", to_string(file.type)}, {"shape", file.shape}});
  };
  Json head = document_object({{"samples", prediction.samples},
                               {"outputs", Json::array(prediction.files, file_json)},
                               {"csv", prediction.table ? Json(prediction.table->path()) : Json()},
                               {"results", prediction.results ? Json(prediction.results->path()) : Json()},
                               {"drawn", prediction.drawn}});
  if (prediction.calls) return write_calls_json(std::move(head), *prediction.calls, prediction.ranking, write);
  if (prediction.ranking) head.add("predictions", guesses_json(*prediction.ranking));
  if (prediction.errors) {
    head.add("threshold", prediction.errors->threshold);
    head.add("predictions", errors_json(*prediction.errors));
  }
  const std::string& json = head.text();
  if (!prediction.has_found_rows()) {
    write(json);
    return write("\n");
  }
  // With up to a hundred rows a picture, they are not held at once.
  write(json.substr(0, json.rfind('}')) + R"(,"predictions":)");
  write_findings_json(*prediction.findings, write);
  write("}\n");
}

}  // namespace circlet::app
