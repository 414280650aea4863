#include "memory/allocator/skyline.h"

#include <numeric>

namespace circlet {

Skyline::Skyline(const SectionedProblem& problem, std::int64_t capacity_bytes)
    : sections(&problem),
      offsets(problem.blocks.size(), none),
      refuted(problem.blocks.size(), none),
      floors(problem.count),
      slack(problem.count + 1),
      crossing(problem.count + 1),
      capacity(capacity_bytes) {
  slack[0] = capacity;
  for (const Block& block : problem.blocks) {
    slack[block.range.begin] -= block.bytes;
    slack[block.range.end] += block.bytes;
    ++crossing[block.range.begin + 1];
    --crossing[block.range.end];
  }
  std::partial_sum(slack.begin(), slack.end(), slack.begin());
  std::partial_sum(crossing.begin(), crossing.end(), crossing.begin());
}

void Skyline::place(int block, std::int64_t offset) {
  const auto [range, bytes, interval] = sections->blocks[block];
  offsets[block] = offset;
  std::fill(floors.begin() + range.begin, floors.begin() + range.end, offset + bytes);
  for (int s = range.begin + 1; s < range.end; ++s) --crossing[s];
}

void Skyline::take_back(int block) {
  const SectionRange range = sections->blocks[block].range;
  std::fill(floors.begin() + range.begin, floors.begin() + range.end, offsets[block]);
  for (int s = range.begin + 1; s < range.end; ++s) ++crossing[s];
  offsets[block] = none;
}

void Skyline::move_floor(SectionRange range, std::int64_t bytes) {
  for (int s = range.begin; s < range.end; ++s) {
    floors[s] += bytes;
    slack[s] -= bytes;
  }
}

std::optional<Valley> Skyline::next_valley(int section) const {
  for (int begin = section, end = 0; begin < sections->count; begin = end) {
    const std::int64_t floor = floors[begin];
    for (end = begin + 1; crossing[end] > 0 && floors[end] == floor;) ++end;
    const std::int64_t rim = std::min(crossing[begin] > 0 ? floors[begin - 1] : Valley::wall,
                                      crossing[end] > 0 ? floors[end] : Valley::wall);
    if (rim > floor && floor + slack[begin] < capacity) return Valley{{begin, end}, floor, rim};
  }
  return std::nullopt;
}

}  // namespace circlet
