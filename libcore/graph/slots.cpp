#include "graph/slots.h"

#include <algorithm>

#include "base/diagnostic.h"

namespace circlet {

int SlotTable::declare(std::string_view name, SlotKind kind, int count) {
  const Entry* known = find(name);
  if (known == nullptr) {
    entries_.push_back({std::string(name), kind, size(), count});
    return entries_.back().first;
  }
  if (known->kind != kind || known->size != count) fail(Code::Internal, "two different slots are named '{}'", name);
  return known->first;
}

const SlotTable::Entry* SlotTable::find(std::string_view name) const {
  const auto found = std::ranges::find(entries_, name, &Entry::name);
  return found == entries_.end() ? nullptr : &*found;
}

}  // namespace circlet
