#include "io/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <map>
#include <mutex>

#include "base/diagnostic.h"
#include "io/memory_files.h"

namespace circlet {
namespace {

struct Mappings {
  std::mutex mutex;
  std::map<void*, std::size_t> sizes;
};

// Shared with each mapping, since one held by a static may outlive this.
std::shared_ptr<Mappings> live_mappings() {
  static const auto mappings = std::make_shared<Mappings>();
  return mappings;
}

Bytes adopt(void* address, std::size_t size) {
  const std::shared_ptr<Mappings> mappings = live_mappings();
  const auto unmap = [mappings, size](void* start) {
    const std::lock_guard lock(mappings->mutex);
    mappings->sizes.erase(start);
    munmap(start, size);
  };
  const std::shared_ptr<void> owner(address, unmap);
  const std::lock_guard lock(mappings->mutex);
  mappings->sizes[address] = size;
  return {owner, {static_cast<const std::byte*>(address), size}};
}

[[noreturn]] void cannot_read(const std::string& path, std::string_view reason) {
  fail(Code::Io, "cannot read '{}': {}", path, reason);
}

}  // namespace

Bytes map_file(const std::string& path) {
  if (const MemoryFiles* files = MemoryFiles::in_use(); files && files->mapped.contains(path)) {
    return files->mapped.at(path);
  }
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) cannot_read(path, std::strerror(errno));
  if (S_ISDIR(status.st_mode)) cannot_read(path, "it is a directory, not a file");
  if (!S_ISREG(status.st_mode)) cannot_read(path, "it is a pipe or a device; save its content to a file first");
  if (status.st_size == 0) return {};

  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) cannot_read(path, std::strerror(errno));
  void* address = mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  const int error = errno;
  close(descriptor);
  if (address == MAP_FAILED) cannot_read(path, std::strerror(error));
  return adopt(address, status.st_size);
}

void release_mapped_pages() {
  const std::shared_ptr<Mappings> mappings = live_mappings();
  const std::lock_guard lock(mappings->mutex);
  for (const auto& [address, size] : mappings->sizes) madvise(address, size, MADV_DONTNEED);
}

}  // namespace circlet
