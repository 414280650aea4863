#include "commands/predict/calls_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "commands/predict/prediction_report.h"
#include "render/escape.h"
#include "term/terminal.h"
#include "term/text.h"
#include "term/units.h"

namespace circlet::app {
namespace {

constexpr Index most_listed_calls = 50;

// Reads a clip's name once, and not for each of its calls.
template <class Row>
void write_call_rows(const CallScores& scores, const Ranking& ranking, std::string header, const WriteText& write,
                     Row row) {
  RowWriter rows(write, std::move(header));
  Index named = -1;
  std::string file;
  scores.for_each_guess(ranking, [&](Index clip, Index call, const Guess& guess) {
    if (std::exchange(named, clip) != clip) file = ranking.data->sample_name(clip);
    rows.add(row(file, clip, call, guess));
  });
  rows.flush();
}

// "12:03.45", as players show a position.
std::string position_text(double seconds) {
  const Index hundredths = std::llround(seconds * 100), minutes = hundredths / 6000;
  const std::string rest = fmt::format("{:02}.{:02}", hundredths / 100 % 60, hundredths % 100);
  return minutes < 60 ? fmt::format("{}:{}", minutes, rest)
                      : fmt::format("{}:{:02}:{}", minutes / 60, minutes % 60, rest);
}

void write_every_call(const CallScores& scores, const Ranking& ranking, const WriteText& write) {
  NameColumn files("File"), classes("Class");
  for (Index clip = 0; clip < ranking.data->size(); ++clip) files.widen(ranking.data->sample_name(clip));
  scores.for_each_guess(
      ranking, [&](Index, Index, const Guess& guess) { classes.widen(ranking.class_name(guess.class_index)); });
  const std::string header =
      fmt::format("{}{:>9}  {}", files.title(), "Seconds", ranking.has_classes() ? classes.title() + "Score" : "Value");
  write_call_rows(scores, ranking, styled(header, Style::Dim) + "\n", write,
                  [&](const std::string& file, Index, Index call, const Guess& guess) {
                    return fmt::format("{}{:9.3f}  {}{}\n", files.cell(file), scores.time_of(call),
                                       ranking.has_classes() ? classes.cell(ranking.class_name(guess.class_index)) : "",
                                       rounded_score(ranking, guess.score));
                  });
}

void write_heard_words(const CallScores& scores, const Ranking& ranking, const WriteText& write) {
  NameColumn files("File"), classes("Class");
  for (const HeardWord& word : *scores.heard()) {
    files.widen(ranking.data->sample_name(word.clip));
    classes.widen(ranking.class_name(word.class_index));
  }
  const std::string header = fmt::format("{}{:>10}  {:>10}  {}Score", files.title(), "From", "To", classes.title());
  RowWriter rows(write, styled(header, Style::Dim) + "\n");
  for (const HeardWord& word : *scores.heard()) {
    rows.add(fmt::format("{}{:>10}  {:>10}  {}{}\n", files.cell(ranking.data->sample_name(word.clip)),
                         position_text(scores.time_of(word.first_call)), position_text(scores.time_of(word.last_call)),
                         classes.cell(ranking.class_name(word.class_index)), rounded_score(ranking, word.score)));
  }
  rows.flush();
}

Json heard_word_json(const CallScores& scores, const Ranking& ranking, const HeardWord& word) {
  return Json::object({{"sample", word.clip},
                       {"file", ranking.data->sample_name(word.clip)},
                       {"from", scores.time_of(word.first_call)},
                       {"to", scores.time_of(word.last_call)},
                       {"class", ranking.class_name(word.class_index)},
                       {"class_index", word.class_index},
                       {"score", word.score}});
}

}  // namespace

void write_calls_text(const CallScores& scores, const Ranking& ranking, bool lists_all, const WriteText& write) {
  const auto& heard = scores.heard();
  const bool lists_calls = lists_all || !heard || scores.calls() <= most_listed_calls;
  if (lists_calls) write_every_call(scores, ranking, write);
  if (!heard) return;
  write(fmt::format("{}{} above {} in {} ({}){}\n", lists_calls ? "\n" : "", counted(std::ssize(*heard), "detection"),
                    scores.threshold(), counted(scores.calls(), "call"), duration_text(scores.time_of(scores.calls())),
                    lists_calls ? "" : "; -v lists every call"));
  if (!heard->empty()) write_heard_words(scores, ranking, write);
}

void write_calls_csv(const CallScores& scores, const Ranking& ranking, const WriteText& write) {
  const bool has_only_ascii =
      std::ranges::all_of(ranking.data->class_names(), is_ascii) && has_ascii_sample_names(*ranking.data);
  const std::string header =
      csv_header(ranking.has_classes() ? "file,time,class,score" : "file,time,value", has_only_ascii);
  write_call_rows(scores, ranking, header, write, [&](const std::string& file, Index, Index call, const Guess& guess) {
    return fmt::format("{},{},{}{}\n", csv_text(file), scores.time_of(call),
                       ranking.has_classes() ? csv_text(ranking.class_name(guess.class_index)) + "," : "",
                       exact_score(ranking, guess.score));
  });
}

void write_calls_json(Json document, const CallScores& scores, const std::optional<Ranking>& ranking,
                      const WriteText& write) {
  document.add("calls", scores.calls());
  document.add("seconds_per_call", scores.seconds_per_call());
  if (!ranking) return write(document.text() + "\n");
  if (scores.heard()) {
    const auto word_json = [&](const HeardWord& word) { return heard_word_json(scores, *ranking, word); };
    document.add("threshold", scores.threshold());
    document.add("detections", Json::array(*scores.heard(), word_json));
  }
  const std::string opening = document.text_up_to("predictions") + "[";
  bool is_first = true;
  write_call_rows(
      scores, *ranking, opening, write, [&](const std::string& file, Index clip, Index call, const Guess& guess) {
        Json json = Json::object({{"sample", clip}, {"file", file}, {"call", call}, {"time", scores.time_of(call)}});
        add_guess(json, *ranking, guess);
        return (std::exchange(is_first, false) ? "" : ",") + json.text();
      });
  write("]}\n");
}

}  // namespace circlet::app
