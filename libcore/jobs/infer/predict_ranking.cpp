#include "jobs/infer/predict_ranking.h"

#include <algorithm>
#include <cmath>

#include "compile/probabilities.h"
#include "data/files/port_files.h"
#include "edit/data_metadata.h"
#include "jobs/session/class_name.h"
#include "jobs/session/prepare.h"

namespace circlet {
namespace {

// Nothing unless a sample's share of the output is one row.
std::optional<Ranking> ranking_of(Prepared& prepared, int output) {
  const Value value = prepared.output(output);
  const Index width = value.count() / prepared.data->samples_per_run();
  if (width == 0 || (width > 1 && width != value.shape().back())) return std::nullopt;
  const bool is_integer = value.node().element != Element::Real;
  const bool has_names = output == 0 && !prepared.data->class_names().empty();
  const RankedScore kind = is_probability(value)                     ? RankedScore::Probability
                           : width > 1 || (has_names && !is_integer) ? RankedScore::Raw
                                                                     : RankedScore::Value;
  return Ranking{.data = prepared.data, .output = output, .kind = kind, .is_integer = is_integer, .width = width};
}

std::optional<Ranking> likeliest_ranking(Prepared& prepared) {
  std::optional<Ranking> first;
  for (int output = 0; output < std::ssize(prepared.entry.outputs); ++output) {
    std::optional<Ranking> ranking = ranking_of(prepared, output);
    if (!ranking) continue;
    if (ranking->kind == RankedScore::Probability || (output == 0 && !ranking->data->class_names().empty())) {
      return ranking;
    }
    if (!first) first = std::move(ranking);
  }
  return first;
}

// Of equal scores the first class wins, as in eval. A NaN goes first, where require_numbers() finds it.
template <class T>
void pick_best(std::span<const T> scores, std::span<Guess> best) {
  const auto is_better = [](const Guess& a, const Guess& b) {
    if (std::isnan(a.score) != std::isnan(b.score)) return std::isnan(a.score);
    return a.score > b.score || (!(a.score < b.score) && a.class_index < b.class_index);
  };
  // A heap with the worst of the best on top.
  for (Index index = 0; index < std::ssize(scores); ++index) {
    const Guess guess{index, static_cast<double>(scores[index])};
    const Index filled = std::min(index + 1, std::ssize(best));
    if (index >= filled) {
      if (!is_better(guess, best.front())) continue;
      std::ranges::pop_heap(best, is_better);
    }
    best[filled - 1] = guess;
    std::ranges::push_heap(best.first(filled), is_better);
  }
  std::ranges::sort_heap(best, is_better);
}

template <class T>
void guess_sample(const Ranking& ranking, std::span<const T> row, std::span<Guess> best) {
  if (!ranking.value_names.empty()) {
    for (Index at = 0; at < ranking.width; ++at) best[at] = {at, static_cast<double>(row[at])};
    return;
  }
  if (ranking.width != 1 || !ranking.has_classes()) return pick_best(row, best);
  const T both[] = {ranking.kind == RankedScore::Probability ? 1 - row[0] : -row[0], row[0]};
  pick_best<T>(both, best);
}

template <class T>
void guess_samples(Ranking& ranking, Index run, std::span<const T> values) {
  const Index first = run * ranking.data->samples_per_run();
  const Index samples = std::min(ranking.data->samples_per_run(), ranking.data->size() - first);
  for (Index sample = 0; sample < samples; ++sample) {
    const auto row = values.subspan(sample * ranking.width, ranking.width);
    const auto best = std::span(ranking.guesses).subspan((first + sample) * ranking.per_sample, ranking.per_sample);
    guess_sample(ranking, row, best);
  }
}

// Columns of labels would have named the classes.
void take_as_values_of_columns(const Prepared& prepared, Ranking& ranking) {
  const Dataset& data = *prepared.data;
  if (ranking.kind != RankedScore::Raw || ranking.output != 0 || !data.class_names().empty() || data.holds_calls())
    return;
  StoredMetadata stored = read_stored_metadata(prepared.model, prepared.entry, ignore_warning);
  if (std::ssize(stored.record.label_columns) != ranking.width) return;
  ranking.kind = RankedScore::Value;
  ranking.value_names = std::move(stored.record.label_columns);
}

}  // namespace

std::string Ranking::class_name(Index index) const {
  const std::vector<std::string>& names = value_names.empty() ? data->class_names() : value_names;
  return output == 0 ? name_or_number(names, index) : std::to_string(index);
}

Ranking start_ranking(Prepared& prepared, std::optional<int> output, Index top) {
  std::optional<Ranking> ranking = output ? ranking_of(prepared, *output) : likeliest_ranking(prepared);
  if (!ranking) {
    const std::span<const Port> ports = prepared.entry.outputs;
    fail(Code::Usage, "expected an output with one row of scores a sample, found {}; @o OUT.npy writes any output",
         describe_ports(output ? ports.subspan(*output, 1) : ports));
  }
  take_as_values_of_columns(prepared, *ranking);
  ranking->per_sample = ranking->has_classes() ? std::min(top, std::max<Index>(ranking->width, 2)) : ranking->width;
  ranking->guesses.resize(prepared.data->size() * ranking->per_sample);
  return std::move(*ranking);
}

void guess_row(const Ranking& ranking, std::span<const float> row, std::span<Guess> best) {
  guess_sample(ranking, row, best);
}

void add_guesses(Ranking& ranking, Index run, std::span<const float> values) { guess_samples(ranking, run, values); }
void add_guesses(Ranking& ranking, Index run, std::span<const std::int64_t> values) {
  guess_samples(ranking, run, values);
}

void require_numbers(const Ranking& ranking) {
  const auto fault = std::ranges::find_if(ranking.guesses, [](const Guess& guess) { return std::isnan(guess.score); });
  if (fault == ranking.guesses.end()) return;
  ranking.data->check_values();
  fail(Code::BadData, "the output for sample {} is not a number; `circlet validate` finds weights that are not finite",
       ranking.data->sample_name((fault - ranking.guesses.begin()) / ranking.per_sample));
}

}  // namespace circlet
