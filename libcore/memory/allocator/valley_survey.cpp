#include "memory/allocator/valley_survey.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace circlet {
namespace {

// Twins are interchangeable, so they are placed in order.
bool are_twins(const Block& a, const Block& b) { return a.range == b.range && a.bytes == b.bytes; }

}  // namespace

ValleySurvey::ValleySurvey(const SectionedProblem& sections)
    : blocks_(sections.blocks),
      tiled_from_left_(sections.count + 1),
      tiled_from_right_(sections.count + 1),
      cover_changes_(sections.count + 1) {}

Prospect ValleySurvey::survey(const Skyline& skyline, const Valley& valley, std::span<const double> priorities) {
  const SectionRange range = valley.range;
  const std::int64_t depth = valley.rim - valley.floor;
  std::int64_t least_waste = depth;  // in a section that gets no block on this floor
  bool one_fits_below_rim = false;
  candidates_.clear();
  const int end = skyline.sections->first_block[range.end];
  for (int b = skyline.sections->first_block[range.begin]; b < end; ++b) {
    if (!skyline.is_waiting(b) || blocks_[b].range.end > range.end) continue;
    if (b > 0 && skyline.is_waiting(b - 1) && are_twins(blocks_[b - 1], blocks_[b])) continue;
    one_fits_below_rim |= blocks_[b].bytes <= depth;
    if (skyline.refuted[b] == valley.floor) continue;
    if (valley.rim == Valley::wall && blocks_[b].range == range) return {Prospect::Kind::Forced, b};
    candidates_.push_back(b);
    least_waste = std::min(least_waste, blocks_[b].bytes);
  }
  keep_blocks_that_tile(skyline, range, least_waste);
  if (!candidates_.empty()) return choose(skyline, range, least_waste, priorities);

  // A block that fits below the rim could drop into the empty valley, and that has been ruled out.
  const auto slack = std::span(skyline.slack).subspan(range.begin, range.size());
  return {one_fits_below_rim || std::ranges::min(slack) < depth ? Prospect::Kind::DeadEnd : Prospect::Kind::Empty};
}

// The floor must be tiled from side to side with blocks, and with sections that can afford to go without one.
void ValleySurvey::keep_blocks_that_tile(const Skyline& skyline, SectionRange range, std::int64_t least_waste) {
  std::fill_n(tiled_from_left_.begin() + range.begin, range.size() + 1, 0);
  tiled_from_left_[range.begin] = 1;
  auto next = candidates_.begin();
  for (int s = range.begin; s < range.end; ++s) {
    const int tiled = tiled_from_left_[s];
    if (skyline.slack[s] >= least_waste) tiled_from_left_[s + 1] |= tiled;
    for (; next != candidates_.end() && blocks_[*next].range.begin == s; ++next) {
      tiled_from_left_[blocks_[*next].range.end] |= tiled;
    }
  }
  tiled_from_right_[range.end] = 1;
  auto previous = candidates_.rbegin();
  for (int s = range.end - 1; s >= range.begin; --s) {
    int tiled = skyline.slack[s] >= least_waste ? tiled_from_right_[s + 1] : 0;
    for (; previous != candidates_.rend() && blocks_[*previous].range.begin == s; ++previous) {
      tiled |= tiled_from_right_[blocks_[*previous].range.end];
    }
    tiled_from_right_[s] = tiled;
  }
  std::erase_if(candidates_, [&](int b) {
    return (tiled_from_left_[blocks_[b].range.begin] & tiled_from_right_[blocks_[b].range.end]) == 0;
  });
}

Prospect ValleySurvey::choose(const Skyline& skyline, SectionRange range, std::int64_t least_waste,
                              std::span<const double> priorities) {
  std::fill_n(cover_changes_.begin() + range.begin, range.size() + 1, 0);
  for (const int b : candidates_) {
    ++cover_changes_[blocks_[b].range.begin];
    --cover_changes_[blocks_[b].range.end];
  }
  Prospect prospect{Prospect::Kind::Open, -1};
  std::pair tightest{std::numeric_limits<std::int64_t>::max(), 0};
  for (int s = range.begin, cover = 0; s < range.end; ++s) {
    cover += cover_changes_[s];
    const std::pair tightness{skyline.slack[s] < least_waste ? 0 : skyline.slack[s], cover};
    if (cover == 0 || tightness >= tightest) continue;
    tightest = tightness;
    prospect.section = s;
  }
  prospect.choices = tightest.second + (tightest.first > 0 ? 1 : 0);
  for (const int b : candidates_) {
    if (!blocks_[b].range.contains(prospect.section)) continue;
    if (prospect.block < 0 || priorities[b] > priorities[prospect.block]) prospect.block = b;
  }
  if (prospect.choices == 1) prospect.kind = Prospect::Kind::Forced;
  return prospect;
}

}  // namespace circlet
