#include "memory/over_budget.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "memory/planner.h"

namespace circlet {
namespace {

// At the step where the most is alive.
std::array<Index, tensor_class_names.size()> bytes_by_class(const Layout& layout) {
  std::vector<Index> change;
  for (const Lifetime& buffer : layout.lifetimes.buffers) {
    change.resize(std::max<std::size_t>(change.size(), buffer.interval.last + 2));
    change[buffer.interval.first] += buffer.interval.bytes;
    change[buffer.interval.last + 1] -= buffer.interval.bytes;
  }
  std::partial_sum(change.begin(), change.end(), change.begin());
  const Index peak = std::ranges::max_element(change) - change.begin();

  std::array<Index, tensor_class_names.size()> bytes{};
  for (const Lifetime& buffer : layout.lifetimes.buffers) {
    if (buffer.interval.first > peak || buffer.interval.last < peak) continue;
    bytes[static_cast<int>(buffer.kind)] += buffer.interval.bytes;
  }
  return bytes;
}

std::string kibibytes(Index bytes) { return fmt::format("{} KiB", (bytes + 1023) / 1024); }

}  // namespace

OverBudget over_budget(const Layout& smallest, Index budget) {
  auto bytes = bytes_by_class(smallest);
  std::string parts;
  while (std::ranges::max(bytes) > 0) {
    const auto largest = std::ranges::max_element(bytes);
    parts += fmt::format("{}{} {}", parts.empty() ? "" : ", ", tensor_class_names[largest - bytes.begin()],
                         kibibytes(*largest));
    *largest = 0;
  }
  const Index least = smallest.total_bytes();
  return {fmt::format("the smallest plan takes {} bytes ({}), and the budget is {} bytes. At its peak it holds: {}",
                      least, kibibytes(least), budget, parts),
          least};
}

}  // namespace circlet
