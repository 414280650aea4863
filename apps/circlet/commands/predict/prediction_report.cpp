#include "commands/predict/prediction_report.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/byte_order_mark.h"
#include "render/escape.h"
#include "render/json.h"
#include "render/table.h"
#include "term/text.h"
#include "term/units.h"

namespace circlet::app {
namespace {

constexpr std::size_t text_piece_bytes = 1 << 16;
constexpr int widest_name_column = 60;  // a longer name is shown whole, and pushes its own row along

template <class Visit>
void for_each_guess(const Ranking& ranking, Visit visit) {
  for (Index row = 0; row < std::ssize(ranking.guesses); ++row) {
    visit(ranking.data->sample_name(row / ranking.per_sample), ranking.guesses[row]);
  }
}

template <class Row>
void write_guess_rows(const Ranking& ranking, std::string text, const WriteText& write, Row row) {
  for_each_guess(ranking, [&](const std::string& sample, const Guess& guess) {
    text += row(sample, guess);
    if (text.size() < text_piece_bytes) return;
    write(text);
    text.clear();
  });
  write(text);
}

// The fewest digits that give the output's own value back.
std::string exact_score(const Ranking& ranking, double score) {
  return ranking.is_integer ? fmt::format("{:.0f}", score) : fmt::format("{}", static_cast<float>(score));
}

std::string rounded_score(const Ranking& ranking, double score) {
  if (ranking.is_integer) return exact_score(ranking, score);
  return ranking.kind == ScoreKind::Probability ? fmt::format("{:.4f}", score) : fmt::format("{:.6g}", score);
}

std::string name_cell(std::string_view name, int width) {
  std::string cell = printable(name);
  return cell.append(std::max(0, width - display_width(cell)) + 2, ' ');
}

bool has_only_ascii_names(const Ranking& ranking) {
  const auto is_ascii = [](const std::string& name) {
    return std::ranges::all_of(name, [](unsigned char byte) { return byte < 0x80; });
  };
  bool all = true;
  for_each_guess(ranking, [&](const std::string& sample, const Guess& guess) {
    all = all && is_ascii(sample) && is_ascii(ranking.class_name(guess.class_index));
  });
  return all;
}

Json guesses_json(const Ranking& ranking) {
  const bool has_files = ranking.data->image_preprocessing().has_value();
  return Json::indexed(ranking.guesses.size(), [&](Index row) {
    const Index sample = row / ranking.per_sample;
    const Guess& guess = ranking.guesses[row];
    Json json = Json::object({{"sample", sample}});
    if (has_files) json.add("file", ranking.data->sample_name(sample));
    if (ranking.has_classes()) {
      json.add("class", ranking.class_name(guess.class_index));
      json.add("class_index", guess.class_index);
    }
    json.add(ranking.has_classes() ? "score" : "value", guess.score);
    return json;
  });
}

}  // namespace

void write_ranking_text(const Ranking& ranking, const WriteText& write) {
  const std::string_view sample_title = ranking.data->image_preprocessing() ? "File" : "Sample", class_title = "Class";
  int sample_width = display_width(sample_title), class_width = display_width(class_title);
  const auto widen = [](int& width, const std::string& name) {
    width = std::clamp(display_width(printable(name)), width, widest_name_column);
  };
  for_each_guess(ranking, [&](const std::string& sample, const Guess& guess) {
    widen(sample_width, sample);
    widen(class_width, ranking.class_name(guess.class_index));
  });
  const auto line = [&](std::string_view sample, std::string_view class_name, const std::string& score) {
    return name_cell(sample, sample_width) + (ranking.has_classes() ? name_cell(class_name, class_width) : "") + score;
  };
  const std::string header = line(sample_title, class_title, ranking.has_classes() ? "Score" : "Value");
  write_guess_rows(ranking, styled(header, Style::Dim) + "\n", write, [&](const auto& sample, const Guess& guess) {
    return line(sample, ranking.class_name(guess.class_index), rounded_score(ranking, guess.score)) + "\n";
  });
}

void write_ranking_csv(const Ranking& ranking, const WriteText& write) {
  // Excel reads UTF-8 only after a byte order mark. ASCII needs none, and some scripts stumble over one.
  std::string header(has_only_ascii_names(ranking) ? "" : byte_order_mark);
  header += ranking.has_classes() ? "file,class,score\n" : "file,value\n";
  write_guess_rows(ranking, header, write, [&](const std::string& sample, const Guess& guess) {
    const std::string class_field = ranking.has_classes() ? csv_text(ranking.class_name(guess.class_index)) + "," : "";
    return fmt::format("{},{}{}\n", csv_text(sample), class_field, exact_score(ranking, guess.score));
  });
}

std::string written_files_text(const Prediction& prediction) {
  const std::string samples = counted(prediction.samples, "sample");
  std::string text;
  if (prediction.table) {
    text = fmt::format("Wrote the {} of {} to {}\n", prediction.ranking->has_classes() ? "classes" : "values", samples,
                       styled(printable(prediction.table->path()), Style::Bold));
  }
  if (prediction.files.empty()) return text;
  Table table({{"File", Table::Elastic}, {"Output", Table::Elastic}, {"Type"}, {"Shape"}});
  for (const Prediction::File& file : prediction.files) {
    table.add({file.path, file.output, to_string(file.type), to_string(file.shape)});
  }
  return fmt::format("{}Wrote the outputs of {}\n{}", text, samples, table.render());
}

std::string prediction_json(const Prediction& prediction) {
  const auto file_json = [](const Prediction::File& file) {
    return Json::object(
        {{"path", file.path}, {"name", file.output}, {"type", to_string(file.type)}, {"shape", file.shape}});
  };
  return document({{"samples", prediction.samples},
                   {"outputs", Json::array(prediction.files, file_json)},
                   {"csv", prediction.table ? Json(prediction.table->path()) : Json()},
                   {"predictions", prediction.ranking ? guesses_json(*prediction.ranking) : Json()}});
}

}  // namespace circlet::app
