#include "runtime/arena_memory.h"

#include <sys/mman.h>

namespace circlet {

ArenaMemory::ArenaMemory(const Layout& layout) : layout_(layout), bytes_(std::max<Index>(layout.total_bytes(), 1)) {
  void* mapping = mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) fail(Code::OutOfMemory, "cannot allocate the planned {} bytes", bytes_);
  // Every step sweeps all of it, so large pages save many misses. It is only advice.
  madvise(mapping, bytes_, MADV_HUGEPAGE);
  base_ = static_cast<std::byte*>(mapping);
}

ArenaMemory::~ArenaMemory() { munmap(base_, bytes_); }

std::byte* ArenaMemory::address(int buffer, int worker) const {
  if (buffer == no_buffer) return nullptr;
  const bool shared = layout_.arena_of(layout_.lifetimes.buffers[buffer]) == 0;
  return base_ + (shared ? 0 : layout_.arenas[0].bytes + worker * layout_.arenas[1].bytes) + layout_.offsets[buffer];
}

}  // namespace circlet
