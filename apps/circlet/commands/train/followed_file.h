// A file that grows during a run, for another program to follow.
#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

namespace circlet::app {

// Every call throws Error.
class FollowedFile {
 public:
  FollowedFile(std::string path, bool appends);

  // Flushes the record, so that a reader sees it at once.
  void write(std::string_view record);

 private:
  [[noreturn]] void fail_to_write() const;

  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

// The seconds since 1970, to the microsecond.
double unix_time();

}  // namespace circlet::app
