// What data files and output files both do with a file descriptor.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdlib>
#include <span>
#include <string>

namespace circlet {

// Calls write(rest, bytes done) until all is written. Returns an errno, or 0.
template <class Write>
int write_all(std::span<const std::byte> bytes, Write write) {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count = write(bytes.subspan(done), done);
    if (count < 0 && errno != EINTR) return errno;
    if (count > 0) done += count;
  }
  return 0;
}

// Likewise, from an offset on.
inline int write_all_at(int descriptor, off_t offset, std::span<const std::byte> bytes) {
  return write_all(bytes, [&](std::span<const std::byte> rest, std::size_t done) {
    return pwrite(descriptor, rest.data(), rest.size(), offset + static_cast<off_t>(done));
  });
}

inline std::string temporary_folder() {
  const char* variable = std::getenv("TMPDIR");
  return variable != nullptr && *variable != '\0' ? variable : "/tmp";
}

// An empty file that vanishes with its descriptor. Gives -1 and sets errno if there can be none.
inline int open_nameless_file(const std::string& folder) {
  std::string path = folder + "/circlet-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor >= 0) unlink(path.c_str());
  return descriptor;
}

}  // namespace circlet
