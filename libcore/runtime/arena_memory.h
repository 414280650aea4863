// The memory in which a program runs.
#pragma once

#include <cstddef>

#include "memory/planner.h"

namespace circlet {

// The memory that a layout plans, in one mapping: the shared arena, then each worker's.
class ArenaMemory {
 public:
  // Throws if the system cannot give it.
  explicit ArenaMemory(const Layout& layout);
  ArenaMemory(const ArenaMemory&) = delete;
  ArenaMemory& operator=(const ArenaMemory&) = delete;
  ~ArenaMemory();

  // Null for no_buffer.
  std::byte* address(int buffer, int worker) const;

 private:
  const Layout& layout_;
  std::size_t bytes_;
  std::byte* base_;
};

}  // namespace circlet
