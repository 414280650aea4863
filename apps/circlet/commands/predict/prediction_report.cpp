#include "commands/predict/prediction_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "commands/predict/calls_report.h"
#include "commands/predict/errors_report.h"
#include "commands/predict/findings_report.h"
#include "commands/predict/kept_cells.h"
#include "render/escape.h"
#include "render/json.h"
#include "render/table.h"
#include "term/text.h"
#include "term/units.h"

namespace circlet::app {
namespace {

// Visits the sample, and each of its guesses.
template <class Visit>
void for_each_guess(const Ranking& ranking, Visit visit) {
  for (Index row = 0; row < std::ssize(ranking.guesses); ++row) visit(row / ranking.per_sample, ranking.guesses[row]);
}

// Empty unless the sample is a window of a log.
std::string first_row_text(const Dataset& data, Index sample) {
  return data.holds_logs() ? std::to_string(data.first_row(sample)) : "";
}

bool names_guesses(const Ranking& ranking) { return ranking.has_classes() || !ranking.value_names.empty(); }

template <class Row>
void write_guess_rows(const Ranking& ranking, std::string header, const WriteText& write, Row row) {
  RowWriter rows(write, std::move(header));
  for_each_guess(ranking, [&](const auto&... parts) { rows.add(row(parts...)); });
  rows.flush();
}

bool has_only_ascii_names(const Ranking& ranking) {
  const auto has_ascii_class = [&](const Guess& guess) { return is_ascii(ranking.class_name(guess.class_index)); };
  return has_ascii_sample_names(*ranking.data) && std::ranges::all_of(ranking.guesses, has_ascii_class);
}

Json guesses_json(const Ranking& ranking, const KeptColumns& kept) {
  const bool has_files = ranking.data->names_files();
  return Json::indexed(ranking.guesses.size(), [&](Index row) {
    const Index sample = row / ranking.per_sample;
    const Guess& guess = ranking.guesses[row];
    Json json = Json::object({{"sample", sample}});
    if (has_files) json.add("file", ranking.data->sample_name(sample));
    if (ranking.data->holds_logs()) json.add("row", ranking.data->first_row(sample));
    json.add("columns", kept_json(kept, sample));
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
  return ranking.kind == RankedScore::Probability ? fmt::format("{:.4f}", score) : fmt::format("{:.6g}", score);
}

void add_guess(Json& json, const Ranking& ranking, const Guess& guess) {
  if (ranking.has_classes()) {
    json.add("class", ranking.class_name(guess.class_index));
    json.add("class_index", guess.class_index);
  }
  if (!ranking.value_names.empty()) json.add("name", ranking.class_name(guess.class_index));
  json.add(ranking.has_classes() ? "score" : "value", guess.score);
}

void write_ranking_text(const Ranking& ranking, const KeptColumns& kept, const WriteText& write) {
  const Dataset& data = *ranking.data;
  NameColumn samples(data.names_files() ? "File" : "Sample"), rows("Row"),
      classes(ranking.has_classes() ? "Class" : "Name");
  const KeptText kept_text(kept);
  const bool has_rows = data.holds_logs();
  for_each_guess(ranking, [&](Index sample, const Guess& guess) {
    samples.widen(data.sample_name(sample));
    rows.widen(first_row_text(data, sample));
    classes.widen(ranking.class_name(guess.class_index));
  });
  const std::string header = samples.title() + (has_rows ? rows.title() : "") + kept_text.titles() +
                             (names_guesses(ranking) ? classes.title() : "") +
                             (ranking.has_classes() ? "Score" : "Value");
  write_guess_rows(ranking, styled(header, Style::Dim) + "\n", write, [&](Index sample, const Guess& guess) {
    return samples.cell(data.sample_name(sample)) + (has_rows ? rows.cell(first_row_text(data, sample)) : "") +
           kept_text.cells(sample) +
           (names_guesses(ranking) ? classes.cell(ranking.class_name(guess.class_index)) : "") +
           rounded_score(ranking, guess.score) + "\n";
  });
}

void write_ranking_csv(const Ranking& ranking, const KeptColumns& kept, const WriteText& write) {
  const Dataset& data = *ranking.data;
  const bool has_rows = data.holds_logs();
  const char* own_titles = ranking.has_classes() ? "class,score" : names_guesses(ranking) ? "name,value" : "value";
  const std::string header = csv_header(titles_around(kept, has_rows ? "file,row" : "file", own_titles),
                                        has_only_ascii_names(ranking) && is_ascii(kept));
  write_guess_rows(ranking, header, write, [&](Index sample, const Guess& guess) {
    const std::string class_field = names_guesses(ranking) ? csv_text(ranking.class_name(guess.class_index)) + "," : "";
    return fmt::format("{},{}{}{}{}\n", csv_text(data.sample_name(sample)),
                       has_rows ? first_row_text(data, sample) + "," : "", kept_csv_fields(kept, sample), class_field,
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
  if (prediction.ranking) head.add("predictions", guesses_json(*prediction.ranking, prediction.kept));
  if (prediction.errors) {
    head.add("threshold", prediction.errors->threshold);
    head.add("predictions", errors_json(*prediction.errors, prediction.kept));
  }
  if (!prediction.has_found_rows()) {
    write(head.text());
    return write("\n");
  }
  // With up to a hundred rows a picture, they are not held at once.
  write(head.text_up_to("predictions"));
  write_findings_json(*prediction.findings, write);
  write("}\n");
}

}  // namespace circlet::app
