// Named numbers that pass between a graph and its caller outside the arena: what a step is told, and what it measures.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace circlet {

// Each thread has its own copy of every slot, so nodes write them without locks.
enum class SlotKind {
  Argument,    // set by the caller, and kept from step to step
  Sum,         // over a step's samples: it starts at 0, and is added up over threads and processes
  Maximum,     // likewise, from minus infinity, and as exact as a float
  ProcessSum,  // over the elements of something that every process has whole: added up over threads only
};

// A slot is a double, and is known by its index.
class SlotTable {
 public:
  struct Entry {
    std::string name;
    SlotKind kind = SlotKind::Sum;
    int first = 0;
    int size = 1;
  };

  // Returns the first of `count` slots. A name that is declared again gives the same ones.
  int declare(std::string_view name, SlotKind kind, int count = 1);
  template <class T>
  int declare_argument(std::string_view name) {
    return declare(name, SlotKind::Argument, static_cast<int>((sizeof(T) + sizeof(double) - 1) / sizeof(double)));
  }

  // Null if nothing has declared it.
  const Entry* find(std::string_view name) const;
  std::span<const Entry> entries() const { return entries_; }
  int size() const { return entries_.empty() ? 0 : entries_.back().first + entries_.back().size; }

 private:
  std::vector<Entry> entries_;
};

}  // namespace circlet
