#include "runtime/arena_memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <ctime>

namespace circlet {
namespace {

constexpr Index page_bytes = 4 << 10, huge_page_bytes = 2 << 20;
constexpr Index large_arena_bytes = 32 << 20;  // a smaller one is soon there either way
constexpr Index most_probed_bytes = 96 << 20;
constexpr Index most_touched_bytes = 512 << 20;  // ahead of their use, since a run may fail before it needs them

// Has the system supply these bytes, which are still zero. Returns the CPU time that a byte took.
double touch_pages(std::byte* first, Index bytes) {
  const std::clock_t start = std::clock();
  for (Index at = 0; at < bytes; at += page_bytes) *static_cast<volatile std::byte*>(first + at) = std::byte{};
  return static_cast<double>(std::clock() - start) / static_cast<double>(bytes);
}

// A huge page usually comes sooner than its small ones would. But a virtual machine may hand its large free blocks back
// to the host, and then takes six times as long: 1.2 s for 360 MiB, as measured in one. The first blocks that it gives
// are the recently freed ones, which it still has, so this tries several.
bool huge_pages_come_slowly(std::byte* base, Index bytes) {
  const auto misalignment = static_cast<Index>(reinterpret_cast<std::uintptr_t>(base) % huge_page_bytes);
  std::byte* const small = base + (huge_page_bytes - misalignment);
  const double usual = touch_pages(small, huge_page_bytes);
  int slow_in_a_row = 0;
  for (Index at = huge_page_bytes; at < std::min(bytes / 2, most_probed_bytes); at += huge_page_bytes) {
    madvise(small + at, huge_page_bytes, MADV_HUGEPAGE);
    slow_in_a_row = touch_pages(small + at, huge_page_bytes) > 2 * usual ? slow_in_a_row + 1 : 0;
    if (slow_in_a_row == 2) return true;
  }
  return false;
}

}  // namespace

ArenaMemory::ArenaMemory(const Layout& layout) : layout_(layout), bytes_(std::max<Index>(layout.total_bytes(), 1)) {
  void* mapping = mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) fail(Code::OutOfMemory, "cannot allocate the planned {} bytes", bytes_);
  base_ = static_cast<std::byte*>(mapping);
  // Every step sweeps all of it, so huge pages save many misses. It is only advice. If small pages are there first, the
  // system joins them in the background.
  const auto bytes = static_cast<Index>(bytes_);
  if (bytes >= large_arena_bytes && huge_pages_come_slowly(base_, bytes)) {
    touch_pages(base_, std::min(bytes, most_touched_bytes));
  }
  madvise(mapping, bytes_, MADV_HUGEPAGE);
}

ArenaMemory::~ArenaMemory() { munmap(base_, bytes_); }

std::byte* ArenaMemory::address(int buffer, int worker) const {
  if (buffer == no_buffer) return nullptr;
  const bool shared = layout_.arena_of(layout_.lifetimes.buffers[buffer]) == 0;
  return base_ + (shared ? 0 : layout_.arenas[0].bytes + worker * layout_.arenas[1].bytes) + layout_.offsets[buffer];
}

}  // namespace circlet
