#include "memory/allocator/sections.h"

#include <tuple>

#include "memory/allocator/alignment.h"
#include "memory/allocator/interval_order.h"
#include "memory/allocator/placement.h"

namespace circlet {
namespace {

// A section closes at the first end after a start.
std::vector<SectionRange> section_ranges(std::span<const Interval> intervals) {
  std::vector<SectionRange> ranges(intervals.size());
  const auto starts = order_by(intervals, [](const Interval& i) { return i.first; });
  auto next = starts.begin();
  int closed = 0;
  for (const int ending : order_by(intervals, [](const Interval& i) { return i.last; })) {
    const auto before = next;
    for (; next != starts.end() && intervals[*next].first <= intervals[ending].last; ++next) {
      ranges[*next].begin = closed;
    }
    if (next != before) ++closed;
    ranges[ending].end = closed;
  }
  return ranges;
}

}  // namespace

SectionedProblem cut_into_sections(std::span<const Interval> intervals, std::int64_t alignment) {
  const std::vector<SectionRange> ranges = section_ranges(intervals);
  SectionedProblem sections;
  for (const SectionRange range : ranges) sections.count = std::max(sections.count, range.end);
  for (int i = 0; i < std::ssize(intervals); ++i) {
    if (intervals[i].bytes == 0) continue;
    auto& blocks = ranges[i].size() == sections.count ? sections.lifelong : sections.blocks;
    blocks.push_back({ranges[i], aligned_size(intervals[i].bytes, alignment), i});
  }
  std::ranges::sort(sections.blocks, {}, [](const Block& b) { return std::tuple(b.range, b.bytes, b.interval); });
  for (int section = 0; section <= sections.count; ++section) {
    const auto first = std::ranges::lower_bound(sections.blocks, section, {}, [](auto& b) { return b.range.begin; });
    sections.first_block.push_back(static_cast<int>(first - sections.blocks.begin()));
  }
  return sections;
}

}  // namespace circlet
