#include "io/spool.h"

namespace circlet {

void Spool::append(std::span<const std::byte> bytes) {
  if (std::ssize(pending_) + std::ssize(bytes) > largest_cached_bytes) flush();
  pending_.insert(pending_.end(), bytes.begin(), bytes.end());
}

void Spool::flush() {
  if (!file_) file_ = DataFile::temporary(copy_of_);
  file_->write(written_, pending_);
  written_ += std::ssize(pending_);
  pending_.clear();
}

std::shared_ptr<const ByteSource> Spool::finish() {
  if (!file_) return in_memory(Bytes(std::move(pending_)));
  flush();
  pending_.shrink_to_fit();
  return std::move(file_);
}

}  // namespace circlet
