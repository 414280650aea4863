#include "data/validation_split.h"

#include <vector>

#include "base/diagnostic.h"
#include "data/class_split.h"
#include "data/files/content_error.h"
#include "data/logs/log_windows.h"
#include "data/picture_objects.h"
#include "data/target.h"
#include "io/spool.h"

namespace circlet {
namespace {

using AssignSide = std::function<void(Index sample, bool is_held_out)>;

Index classes_to_split(const SamplesToSplit& samples) {
  return samples.target != nullptr ? samples.target->classes() + 1 : 1;
}

Index class_to_split(const SamplesToSplit& samples, Index sample) {
  return samples.target != nullptr ? samples.target->class_of(samples.number_in_files(sample)) : 0;
}

// Each log's first sample, and then the size.
std::vector<Index> starts_of_logs(const SamplesToSplit& samples) {
  std::vector<Index> starts;
  for (Index sample = 0, last = -1; sample < samples.size; ++sample) {
    const Index log = samples.windows->log_of(samples.number_in_files(sample));
    if (log != last) starts.push_back(sample);
    last = log;
  }
  starts.push_back(samples.size);
  return starts;
}

// The logs that have several classes count as a class of their own.
void split_by_log(const SamplesToSplit& samples, std::span<const Index> starts, double fraction, std::uint64_t seed,
                  const AssignSide& assign) {
  const Index logs = std::ssize(starts) - 1, mixed = classes_to_split(samples);
  const auto class_of_log = [&](Index log) {
    const Index first = class_to_split(samples, starts[log]);
    for (Index sample = starts[log] + 1; sample < starts[log + 1]; ++sample) {
      if (class_to_split(samples, sample) != first) return mixed;
    }
    return first;
  };
  bool holds_out_any = false;
  split_by_class(logs, mixed + 1, class_of_log, fraction, seed, [&](Index log, bool is_held_out) {
    holds_out_any = holds_out_any || is_held_out;
    for (Index sample = starts[log]; sample < starts[log + 1]; ++sample) assign(sample, is_held_out);
  });
  if (holds_out_any) return;
  fail(Code::BadData,
       "@val_split {} leaves none of the {} logs to validate on: a log stays on one side, and each class keeps one for "
       "training. Raise it, record more logs, or give @val_data",
       fraction, logs);
}

// Windows of different classes share no row, so only a class's own can overlap its first one that is held out.
void split_in_time(const SamplesToSplit& samples, double fraction, const AssignSide& assign) {
  const auto first_row = [&](Index sample) { return samples.windows->first_row(samples.number_in_files(sample)); };
  std::vector<Index> counts(classes_to_split(samples));
  for (Index sample = 0; sample < samples.size; ++sample) ++counts[class_to_split(samples, sample)];
  const std::vector<Index> shares = class_shares(counts, fraction);
  std::vector<Index> free_from(counts.size());  // the first row behind a class's training windows
  for (Index sample = 0; sample < samples.size; ++sample) {
    const Index label = class_to_split(samples, sample);
    if (counts[label]-- > shares[label]) {
      assign(sample, false);
      free_from[label] = first_row(sample) + samples.windows->rows();
    } else if (first_row(sample) >= free_from[label]) {
      assign(sample, true);
    }
  }
}

}  // namespace

SampleNumbers as_sample_numbers(Spool& numbers) {
  const Index count = numbers.size() / Index{sizeof(Index)};
  return SampleNumbers(cache_if_narrow(numbers.finish(), count));
}

SplitNumbers split_for_validation(const SamplesToSplit& samples, double fraction, std::uint64_t seed) {
  Spool kept("the list of training samples"), held_out("the list of validation samples");
  const auto assign = [&](Index sample, bool is_held_out) {
    (is_held_out ? held_out : kept).append_value(samples.number_in_files(sample));
  };
  if (samples.objects != nullptr) {
    samples.objects->split(samples.size, samples.number_in_files, fraction, seed, assign);
  } else if (samples.windows == nullptr) {
    const auto class_of = [&](Index sample) { return class_to_split(samples, sample); };
    split_by_class(samples.size, classes_to_split(samples), class_of, fraction, seed, assign);
  } else if (const std::vector<Index> starts = starts_of_logs(samples); starts.size() > 2) {
    split_by_log(samples, starts, fraction, seed, assign);
  } else {
    split_in_time(samples, fraction, assign);
  }
  const auto part = [&](Spool& numbers, std::string_view purpose) {
    if (numbers.size() == 0) {
      const char* reason = samples.windows != nullptr ? "windows that overlap those for training do not count"
                                                      : "each class keeps one for training";
      if (fraction * static_cast<double>(samples.size) < 0.5) reason = "that share is less than one sample";
      const Error error(Code::BadData, compose("@val_split {} leaves none of the {} samples to {} on; {}", fraction,
                                               samples.size, purpose, reason));
      throw ContentError(error, compose("Raise @val_split, add samples, or give @val_data."));
    }
    return as_sample_numbers(numbers);
  };
  return {part(kept, "train"), part(held_out, "validate")};
}

}  // namespace circlet
