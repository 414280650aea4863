#include "runtime/metrics.h"

#include <limits>

namespace circlet {

Metrics::Metrics(const SlotTable& table) : table_(&table), values_(table.size()) {
  for (const SlotTable::Entry& entry : table.entries()) {
    for (int slot = entry.first; slot < entry.first + entry.size; ++slot) {
      if (entry.kind == SlotKind::Sum) sum_slots_.push_back(slot);
      if (entry.kind == SlotKind::Maximum) maximum_slots_.push_back(slot);
    }
  }
  sums_.resize(sum_slots_.size());
  maxima_.resize(maximum_slots_.size());
  clear();
}

std::span<const double> Metrics::all(std::string_view name) const {
  const SlotTable::Entry* entry = table_->find(name);
  return entry != nullptr ? std::span(values_).subspan(entry->first, entry->size) : std::span<const double>{};
}

double Metrics::operator[](std::string_view name) const {
  const std::span<const double> values = all(name);
  return values.empty() ? 0 : values[0];
}

Metrics& Metrics::operator+=(const Metrics& other) {
  include(other.values_);
  return *this;
}

void Metrics::clear(std::span<double> slots) const {
  for (const SlotTable::Entry& entry : table_->entries()) {
    if (entry.kind == SlotKind::Argument) continue;
    const double start = entry.kind == SlotKind::Maximum ? -std::numeric_limits<double>::infinity() : 0;
    std::ranges::fill(slots.subspan(entry.first, entry.size), start);
  }
}

void Metrics::include(std::span<const double> slots) {
  for (const SlotTable::Entry& entry : table_->entries()) {
    if (entry.kind == SlotKind::Argument) continue;
    for (int slot = entry.first; slot < entry.first + entry.size; ++slot) {
      double& value = values_[slot];
      value = entry.kind == SlotKind::Maximum ? std::max(value, slots[slot]) : value + slots[slot];
    }
  }
}

void Metrics::combine_over(Cluster& cluster) {
  for (std::size_t i = 0; i < sums_.size(); ++i) sums_[i] = values_[sum_slots_[i]];
  for (std::size_t i = 0; i < maxima_.size(); ++i) maxima_[i] = static_cast<float>(values_[maximum_slots_[i]]);
  cluster.sum(sums_);
  if (!maxima_.empty()) cluster.maximum(maxima_);
  for (std::size_t i = 0; i < sums_.size(); ++i) values_[sum_slots_[i]] = sums_[i];
  for (std::size_t i = 0; i < maxima_.size(); ++i) values_[maximum_slots_[i]] = maxima_[i];
}

}  // namespace circlet
