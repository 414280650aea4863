#include "commands/train/followed_file.h"

#include <cerrno>
#include <chrono>
#include <cstring>
#include <utility>

#include "base/diagnostic.h"

namespace circlet::app {

FollowedFile::FollowedFile(std::string path, bool appends)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), appends ? "a" : "w"), std::fclose) {
  if (!file_) fail_to_write();
}

void FollowedFile::write(std::string_view record) {
  if (std::fwrite(record.data(), 1, record.size(), file_.get()) != record.size() || std::fflush(file_.get()) != 0)
    fail_to_write();
}

void FollowedFile::fail_to_write() const {
  fail(Code::Io, "{}: cannot write the log: {}", path_, std::strerror(errno));
}

double unix_time() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return static_cast<double>(std::chrono::duration_cast<std::chrono::microseconds>(now).count()) / 1e6;
}

}  // namespace circlet::app
