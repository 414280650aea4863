#include "io/file_watch.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <string_view>
#include <utility>

#include "base/diagnostic.h"

namespace circlet {

FileWatch::FileWatch(std::string path) : path_(std::move(path)) {
  if (stat(path_.c_str(), &seen_) != 0 || !S_ISREG(seen_.st_mode)) return;
  descriptor_ = open(path_.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor_ >= 0) fingerprint_ = fingerprint();
}

FileWatch::~FileWatch() {
  if (descriptor_ >= 0) close(descriptor_);
}

void FileWatch::require_unchanged() {
  struct stat now{};
  if (descriptor_ < 0 || fstat(descriptor_, &now) != 0) return;
  const bool has_same_time = now.st_ctim.tv_sec == seen_.st_ctim.tv_sec && now.st_ctim.tv_nsec == seen_.st_ctim.tv_nsec;
  if (now.st_size != seen_.st_size || (!has_same_time && fingerprint() != fingerprint_)) {
    fail(Code::Io, "'{}' was overwritten while this run was reading it: put it back, and run the command again", path_);
  }
  seen_ = now;
}

// Of all of a file up to 64 MiB, and of that much of a larger one, spread evenly.
std::size_t FileWatch::fingerprint() const {
  constexpr off_t block_bytes = 16 << 10, most_blocks = 4096;
  const off_t stride = std::max(block_bytes, seen_.st_size / most_blocks);
  std::string block(block_bytes, '\0');
  std::size_t hash = 0;
  for (off_t offset = 0; offset < seen_.st_size; offset += stride) {
    const ssize_t count = std::max<ssize_t>(0, pread(descriptor_, block.data(), block.size(), offset));
    hash = hash * 31 + std::hash<std::string_view>{}({block.data(), static_cast<std::size_t>(count)});
  }
  return hash;
}

}  // namespace circlet
