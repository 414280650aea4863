// Notices that a file was written in place while a long job was reading it.
#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <string>

namespace circlet {

// A file that is touched, moved, removed or replaced by a rename has not changed: its reader still has the same bytes.
class FileWatch {
 public:
  // A file that cannot be opened is left for its reader to report.
  explicit FileWatch(std::string path);
  FileWatch(const FileWatch&) = delete;
  FileWatch& operator=(const FileWatch&) = delete;
  ~FileWatch();

  // Throws Error. Reads the file only if its time has moved.
  void require_unchanged();

 private:
  std::size_t fingerprint() const;

  std::string path_;
  int descriptor_ = -1;
  struct stat seen_{};
  std::size_t fingerprint_ = 0;
};

}  // namespace circlet
