#include "io/memory_files.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstring>
#include <vector>

#include "base/diagnostic.h"

namespace circlet {
namespace {

thread_local const MemoryFiles* files_in_use = nullptr;

}  // namespace

const MemoryFiles* MemoryFiles::in_use() { return files_in_use; }

void MemoryFiles::use(const MemoryFiles* files) { files_in_use = files; }

void MemoryFiles::add_output(const std::string& name) {
  const int descriptor = memfd_create("circlet", MFD_CLOEXEC);
  if (descriptor < 0) fail(Code::Io, "cannot create {} in memory: {}", name, std::strerror(errno));
  outputs_[name] = {descriptor, std::make_unique<DataFile>(descriptor, name)};
}

int MemoryFiles::open_output(const std::string& name) const {
  const auto output = outputs_.find(name);
  if (output == outputs_.end()) return -1;
  const int descriptor = fcntl(output->second.descriptor, F_DUPFD_CLOEXEC, 0);
  if (descriptor < 0) fail(Code::Io, "cannot write {}: {}", name, std::strerror(errno));
  return descriptor;
}

Bytes MemoryFiles::take_output(const std::string& name) {
  const DataFile& file = *outputs_.at(name).file;
  std::vector<std::byte> bytes(file.size());
  file.read(0, bytes);
  outputs_.erase(name);
  return Bytes(std::move(bytes));
}

}  // namespace circlet
