#include "jobs/infer/call_scores.h"

#include <algorithm>
#include <cmath>

#include "data/wake_word.h"
#include "graph/batch.h"
#include "jobs/session/run_calls.h"

namespace circlet {
namespace {

class CallRowSink : public CallSink {
 public:
  CallRowSink(const Dataset& data, std::span<const Index> first_calls, const OutputSink& sink, int arrays,
              const DataFile* rows)
      : data_(data), first_calls_(first_calls), sink_(sink), arrays_(arrays), rows_(rows) {}

  void write(int output, ClipCall at, std::span<const float> values) const override {
    if (output < arrays_) return sink_.write(output, row_of(at), values);
    if (std::ranges::any_of(values, [](float value) { return std::isnan(value); })) {
      fail(Code::BadData, "an output for {} is not a number; `circlet validate` finds weights that are not finite",
           data_.sample_name(at.clip));
    }
    rows_->write(row_of(at) * std::ssize(std::as_bytes(values)), std::as_bytes(values));
  }
  void write_integers(int output, ClipCall at, std::span<const std::int64_t> values) const override {
    if (output < arrays_) return sink_.write(output, row_of(at), values);
    CallSink::write_integers(output, at, values);
  }

 private:
  Index row_of(ClipCall at) const { return first_calls_[at.clip] + at.call; }

  const Dataset& data_;
  std::span<const Index> first_calls_;
  const OutputSink& sink_;
  int arrays_;
  const DataFile* rows_;
};

// The classes that are worth telling of.
std::vector<Index> word_classes(const Ranking& ranking, bool keeps_state) {
  std::vector<std::string> names(std::max<Index>(ranking.width, 2));
  for (Index i = 0; i < std::ssize(names); ++i) names[i] = ranking.class_name(i);
  if (ranking.width == 1) return {means_everything_else(names[1]) && !means_everything_else(names[0]) ? 0 : 1};
  if (ranking.width == 2 && keeps_state) return {wake_word_class(names)};
  std::vector<Index> classes;
  for (Index i = 0; i < ranking.width; ++i) {
    if (!means_everything_else(names[i])) classes.push_back(i);
  }
  return classes;
}

}  // namespace

CallScores::CallScores(std::shared_ptr<const Dataset> data, std::optional<double> threshold)
    : data_(std::move(data)), threshold_(threshold), first_calls_{0} {
  for (Index clip = 0; clip < data_->size(); ++clip) first_calls_.push_back(first_calls_.back() + data_->calls(clip));
}

// To the microsecond, so that it prints as 0.09 and not 0.09000000000000001.
double CallScores::time_of(Index call) const {
  return std::round(static_cast<double>(call) * seconds_per_call() * 1e6) / 1e6;
}

void CallScores::run(Prepared prepared, const RunSettings& settings, const OutputSink& sink, int arrays,
                     const std::optional<Ranking>& ranking) {
  const bool has_probabilities = ranking && ranking->kind == RankedScore::Probability;
  if (threshold_ && !has_probabilities) {
    fail(Code::Usage, "a threshold needs probabilities, and the model ends in no SOFTMAX or LOGISTIC; leave it out");
  }
  if (ranking) rows_ = DataFile::temporary("the scores of the calls");
  const bool keeps_state = prepared.entry.streams;
  run_calls(std::move(prepared), settings, CallRowSink(*data_, first_calls_, sink, arrays, rows_.get()));
  if (has_probabilities) {
    heard_ = find_words(ranking->width, word_classes(*ranking, keeps_state), skipped_calls(*data_, settings));
  }
}

void CallScores::for_each_row(Index width,
                              const std::function<void(Index, Index, std::span<const float>)>& visit) const {
  const Index rows_a_read = std::max<Index>(1, 4096 / width);
  std::vector<float> piece(rows_a_read * width);
  Index clip = 0;
  for (Index first = 0; first < calls(); first += rows_a_read) {
    const Index rows = std::min(rows_a_read, calls() - first);
    rows_->read(first * width * Index{sizeof(float)}, std::as_writable_bytes(std::span(piece).first(rows * width)));
    for (Index row = 0; row < rows; ++row) {
      while (first + row >= first_calls_[clip + 1]) ++clip;
      visit(clip, first + row - first_calls_[clip], std::span(piece).subspan(row * width, width));
    }
  }
}

void CallScores::for_each_guess(const Ranking& ranking,
                                const std::function<void(Index, Index, const Guess&)>& visit) const {
  std::vector<Guess> best(ranking.per_sample);
  for_each_row(ranking.width, [&](Index clip, Index call, std::span<const float> row) {
    guess_row(ranking, row, best);
    for (const Guess& guess : best) visit(clip, call, guess);
  });
}

std::vector<HeardWord> CallScores::find_words(Index width, std::span<const Index> classes, Index skipped) const {
  std::vector<HeardWord> words;
  for_each_row(width, [&](Index clip, Index call, std::span<const float> row) {
    if (call < skipped || classes.empty()) return;
    const auto score_of = [&](Index index) { return width > 1 ? row[index] : index == 1 ? row[0] : 1 - row[0]; };
    const Index best = std::ranges::max(classes, {}, score_of);
    const double score = score_of(best);
    if (score <= threshold()) return;
    const bool goes_on = !words.empty() && words.back().clip == clip && words.back().class_index == best &&
                         time_of(call - words.back().last_call) < refractory_seconds;
    if (!goes_on) words.push_back({clip, best, call});
    words.back().last_call = call;
    words.back().score = std::max(words.back().score, score);
  });
  return words;
}

void write_highest(Prepared prepared, const RunSettings& settings, const OutputSink& sink, int outputs) {
  const std::shared_ptr<const Dataset> data = prepared.data;
  const HighestOutputs highest(*data, settings, outputs);
  run_calls(std::move(prepared), settings, highest);
  for (Index clip = 0; clip < data->size(); ++clip) {
    for (int output = 0; output < outputs; ++output) sink.write(output, clip, highest.of(output, clip));
  }
}

}  // namespace circlet
