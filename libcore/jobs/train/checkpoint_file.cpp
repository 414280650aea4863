#include "jobs/train/checkpoint_file.h"

#include <filesystem>
#include <utility>

#include "io/mapped_file.h"
#include "io/paths.h"
#include "settings/identity.h"

namespace circlet {

CheckpointFile::CheckpointFile(std::string path, const CheckpointSource& source, std::vector<Checkpoint::Fact> identity)
    : path_(std::move(path)), source_(source), identity_(std::move(identity)) {
  const OutputFile is_writable(path_);
  if (!std::filesystem::is_other(path_)) lock_.emplace(path_);
}

std::optional<Bytes> CheckpointFile::contents() const {
  return std::filesystem::is_regular_file(path_) ? std::optional(map_file(path_)) : std::nullopt;
}

void CheckpointFile::start_afresh(const Warn& warn) {
  const Bytes file = contents().value_or(Bytes{});
  if (file.empty()) return;
  if (!is_circlet_checkpoint(file)) {
    fail(Code::Io, "@checkpoint would overwrite '{}', which is not a circlet checkpoint: name another file", path_);
  }
  holds_earlier_ = true;
  repeated_steps_ = steps_of_same_training(file);
  warn({.code = Code::CheckpointMismatch,
        .message = compose("starting afresh, and keeping the checkpoint in '{}' as '{}'{}", path_, unused_name(),
                           repeated_steps_ ? compose(" until this run is as far; @resume would continue from it") : ""),
        .severity = Severity::Warning});
}

std::optional<Index> CheckpointFile::steps_of_same_training(const Bytes& file) const try {
  const Checkpoint earlier = parse_checkpoint(file, path_, source_);
  return changed_facts(earlier.identity, identity_).empty() ? std::optional(earlier.progress.step) : std::nullopt;
} catch (const Error&) {
  return std::nullopt;  // another model's, a later release's, or damaged
}

std::string CheckpointFile::unused_name() const {
  const std::string target = behind_links(path_);
  for (int number = 1;; ++number) {
    std::string name = fmt::format("{}.{}", target, number);
    if (!std::filesystem::exists(std::filesystem::symlink_status(name))) return name;
  }
}

void CheckpointFile::set_earlier_aside() {
  earlier_path_ = unused_name();
  std::error_code error;
  std::filesystem::rename(behind_links(path_), earlier_path_, error);
  if (error && error != std::errc::no_such_file_or_directory) {
    fail(Code::Io, "cannot keep the earlier checkpoint '{}' as '{}': {}", path_, earlier_path_, error.message());
  }
}

bool CheckpointFile::is_due(const Checkpoint::Progress& progress) const {
  constexpr std::size_t always_saved_epochs = 100;
  constexpr double work_per_save = 10;
  return progress.epochs.size() <= always_saved_epochs || since_save_.seconds() >= work_per_save * save_seconds_;
}

void CheckpointFile::save(const Checkpoint::Progress& progress, std::vector<Checkpoint::State> state, Model result) {
  const Stopwatch watch;
  OutputFile file(path_);
  write_checkpoint({source_.checksum(), identity_, progress, std::move(state), std::move(result)}, source_.model(),
                   file);
  if (std::exchange(holds_earlier_, false)) {
    file.sync();
    set_earlier_aside();
  }
  file.commit();
  if (repeated_steps_ && progress.step >= *repeated_steps_) {
    std::error_code it_stays;
    std::filesystem::remove(earlier_path_, it_stays);
    repeated_steps_.reset();
  }
  save_seconds_ = watch.seconds();
  since_save_ = {};
}

}  // namespace circlet
