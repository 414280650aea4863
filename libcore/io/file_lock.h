// Keeps two processes from writing one path.
#pragma once

#include <string>

namespace circlet {

// Holds a hidden file beside `path`, since a lock on the file itself would go with each rename. The kernel lets go of
// it however the process ends.
class FileLock {
 public:
  // Throws Error if another process has it.
  explicit FileLock(const std::string& path);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

 private:
  bool has_its_name() const;

  std::string name_;
  int descriptor_ = -1;
};

}  // namespace circlet
