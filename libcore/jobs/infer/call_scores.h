// The scores of every call of some recordings, and where in them a word was heard.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "io/byte_source.h"
#include "jobs/infer/predict_ranking.h"

namespace circlet {

class OutputSink;
struct RunSettings;

// For this long after it has woken, a device is taken not to wake again.
inline constexpr double refractory_seconds = 1;

// The calls above a threshold for one class, with less than refractory_seconds from each to the next.
struct HeardWord {
  Index clip = 0;
  Index class_index = 0;
  Index first_call = 0, last_call = 0;
  double score = 0;  // the highest
};

class CallScores {
 public:
  // The data holds calls.
  CallScores(std::shared_ptr<const Dataset> data, std::optional<double> threshold);

  // Of all clips.
  Index calls() const { return first_calls_.back(); }
  double threshold() const { return threshold_.value_or(0.5); }
  double seconds_per_call() const { return data_->seconds_per_call(); }
  // Where the call's sound begins in its clip, in seconds.
  double time_of(Index call) const;

  // The sink gets the first `arrays` emitted outputs, with the calls of all clips as its runs. The next is the
  // ranking's, if there is one, and goes to a temporary file. Throws at a score that is not a number.
  void run(Prepared prepared, const RunSettings& settings, const OutputSink& sink, int arrays,
           const std::optional<Ranking>& ranking);

  // In order, with the best guess first.
  void for_each_guess(const Ranking& ranking,
                      const std::function<void(Index clip, Index call, const Guess& guess)>& visit) const;
  // Nothing unless the scores are probabilities. Skipped calls and the classes of everything else are left out.
  const std::optional<std::vector<HeardWord>>& heard() const { return heard_; }

 private:
  void for_each_row(Index width,
                    const std::function<void(Index clip, Index call, std::span<const float> row)>& visit) const;
  std::vector<HeardWord> find_words(Index width, std::span<const Index> classes, Index skipped) const;

  std::shared_ptr<const Dataset> data_;
  std::optional<double> threshold_;  // as given
  std::vector<Index> first_calls_;   // of each clip among all, and then their number
  std::shared_ptr<const DataFile> rows_;
  std::optional<std::vector<HeardWord>> heard_;
};

// Gives the sink each clip's highest values of the emitted outputs, with the clips as its runs.
void write_highest(Prepared prepared, const RunSettings& settings, const OutputSink& sink, int outputs);

}  // namespace circlet
