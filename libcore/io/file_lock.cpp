#include "io/file_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/diagnostic.h"
#include "io/paths.h"

namespace circlet {

FileLock::FileLock(const std::string& path) {
  constexpr std::size_t longest_stem = 240;
  const std::string target = behind_links(path);
  name_ = fmt::format("{}/.{}.lock", directory_of(target), file_name_of(target).substr(0, longest_stem));
  while (true) {
    descriptor_ = open(name_.c_str(), O_CREAT | O_RDWR | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (descriptor_ < 0) fail(Code::Io, "cannot lock '{}' with '{}': {}", path, name_, std::strerror(errno));
    // Any other error is from a file system without locks, as Lustre may be, where the run has to go without.
    const bool is_taken = flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (!is_taken && has_its_name()) return;
    close(descriptor_);
    if (is_taken) fail(Code::Io, "'{}' is in use by another run: wait for it to end, or name another file", path);
  }
}

FileLock::~FileLock() {
  if (has_its_name()) unlink(name_.c_str());
  close(descriptor_);
}

// Its last holder may have removed it after it was opened here.
bool FileLock::has_its_name() const {
  struct stat opened{}, named{};
  return fstat(descriptor_, &opened) == 0 && stat(name_.c_str(), &named) == 0 && opened.st_ino == named.st_ino;
}

}  // namespace circlet
