// The file that `checkpoint` names, for as long as a training has it.
#pragma once

#include <optional>
#include <string>

#include "base/diagnostic.h"
#include "base/stopwatch.h"
#include "format/checkpoint.h"
#include "io/file_lock.h"

namespace circlet {

// No other training can use it meanwhile, and what an earlier one left there is never lost. Every call throws Error.
class CheckpointFile {
 public:
  // Finds out, before any work, whether it can be written. `source` is the model as the user gave it, and outlives
  // this.
  CheckpointFile(std::string path, const CheckpointSource& source, std::vector<Checkpoint::Fact> identity);

  const std::vector<Checkpoint::Fact>& identity() const { return identity_; }

  // Nothing if there is no file yet.
  std::optional<Bytes> contents() const;
  // For a training that does not resume. An earlier checkpoint gets another name at the first save. Any other kind of
  // file is an error.
  void start_afresh(const Warn& warn);

  // Each save repeats the figures of all epochs, so training for very many short ones has to skip some.
  bool is_due(const Checkpoint::Progress& progress) const;
  void save(const Checkpoint::Progress& progress, std::vector<Checkpoint::State> state, Model result);

 private:
  std::optional<Index> steps_of_same_training(const Bytes& file) const;
  std::string unused_name() const;
  void set_earlier_aside();

  std::string path_;
  const CheckpointSource& source_;
  std::vector<Checkpoint::Fact> identity_;
  std::optional<FileLock> lock_;

  bool holds_earlier_ = false;
  std::string earlier_path_;
  std::optional<Index> repeated_steps_;  // how far the earlier one got, if this training is a repeat of it

  Stopwatch since_save_;
  double save_seconds_ = 0;
};

}  // namespace circlet
