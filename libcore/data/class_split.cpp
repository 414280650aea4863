#include "data/class_split.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/sample_order.h"

namespace circlet {

// Each class gets its share rounded down, and the largest remainders make up the total.
std::vector<Index> class_shares(std::span<const Index> counts, double fraction) {
  const auto exact = [&](Index label) { return fraction * static_cast<double>(counts[label]); };
  std::vector<Index> shares(counts.size()), by_remainder(counts.size());
  std::iota(by_remainder.begin(), by_remainder.end(), 0);
  for (const Index label : by_remainder) shares[label] = static_cast<Index>(exact(label));
  std::ranges::stable_sort(by_remainder, std::greater{},
                           [&](Index label) { return exact(label) - static_cast<double>(shares[label]); });
  Index missing = std::llround(fraction * static_cast<double>(std::reduce(counts.begin(), counts.end()))) -
                  std::reduce(shares.begin(), shares.end());
  for (const Index label : by_remainder) {
    if (missing <= 0 || shares[label] + 1 >= counts[label]) continue;
    ++shares[label];
    --missing;
  }
  return shares;
}

void split_by_class(Index samples, Index classes, const std::function<Index(Index)>& class_of, double fraction,
                    std::uint64_t seed, const std::function<void(Index, bool)>& visit) {
  std::vector<Index> counts(classes), seen(classes);
  for (Index sample = 0; sample < samples; ++sample) ++counts[class_of(sample)];
  const std::vector<Index> shares = class_shares(counts, fraction);
  for (Index sample = 0; sample < samples; ++sample) {
    const Index label = class_of(sample);
    // No epoch is negative, so these orders are unrelated to training's.
    const SampleOrder order = SampleOrder::shuffled(counts[label], seed, -1 - label);
    visit(sample, order[seen[label]++] < shares[label]);
  }
}

}  // namespace circlet
