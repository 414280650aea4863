// Each sample's best classes, from one of a model's outputs.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/dataset.h"

namespace circlet {

enum class RankedScore {
  Probability,  // from a SOFTMAX or LOGISTIC
  Raw,          // whatever else the output holds, such as logits
  Value,        // the output is one number with no sign of being about classes, or it has learned a table's values
};

struct Guess {
  Index class_index = 0;
  double score = 0;
};

struct Ranking {
  std::shared_ptr<const Dataset> data;
  int output = 0;
  RankedScore kind = RankedScore::Raw;
  bool is_integer = false;
  Index width = 1;  // the output's values for a sample; one alone stands for classes 0 and 1
  Index per_sample = 1;
  std::vector<Guess> guesses;            // [sample][per_sample], the best first
  std::vector<std::string> value_names;  // of several values, which are then a sample's guesses, in their order

  bool has_classes() const { return kind != RankedScore::Value; }
  // Or that of one of several values. Its number, if it has no name.
  std::string class_name(Index index) const;
};

struct Prepared;

// With room for every sample's `top` guesses. Without `output`, it takes the first that has class names or
// probabilities, or else the first that has one row a sample. Throws if that has several rows.
Ranking start_ranking(Prepared& prepared, std::optional<int> output, Index top);

// The best of one row of scores, as many as `best` holds.
void guess_row(const Ranking& ranking, std::span<const float> row, std::span<Guess> best);
// Fills in the samples of one run. Safe from several threads at once, and allocates nothing.
void add_guesses(Ranking& ranking, Index run, std::span<const float> values);
void add_guesses(Ranking& ranking, Index run, std::span<const std::int64_t> values);

// Throws, naming the sample, at a score that is not a number.
void require_numbers(const Ranking& ranking);

}  // namespace circlet
