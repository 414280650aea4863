#include "memory/allocator/packing_search.h"

#include <algorithm>
#include <utility>

namespace circlet {

PackingSearch::PackingSearch(const SectionedProblem& sections, std::int64_t capacity,
                             std::span<const double> priorities, std::span<double> trouble)
    : blocks_(sections.blocks),
      priorities_(priorities),
      trouble_(trouble),
      skyline_(sections, capacity),
      survey_(sections),
      work_(sections.count + std::ssize(sections.blocks)) {}

PackingSearch::State PackingSearch::step() {
  work_ += skyline_.sections->count;
  std::optional<Valley> chosen;
  int block = 0;
  double highest_urgency = 0;
  for (auto valley = skyline_.next_valley(0); valley; valley = skyline_.next_valley(valley->range.end)) {
    const SectionRange range = valley->range;
    const auto& first_block = skyline_.sections->first_block;
    work_ += 16 + 3 * range.size() + 2 * (first_block[range.end] - first_block[range.begin]);
    const Prospect prospect = survey_.survey(skyline_, *valley, priorities_);
    switch (prospect.kind) {
      case Prospect::Kind::DeadEnd:
        ++dead_ends_;
        for (int s = range.begin; s < range.end; ++s) trouble_[s] += 1.0 / range.size();
        return jump_back(valley->with_sides());
      case Prospect::Kind::Empty:
        make({Move::Kind::Raise, 0, valley->rim - valley->floor, range, valley->with_sides()});
        return State::Searching;
      case Prospect::Kind::Forced: place(Move::Kind::Place, prospect.block, *valley); return State::Searching;
      case Prospect::Kind::Open: break;
    }
    const double urgency = (1 + trouble_[prospect.section]) / prospect.choices;
    if (urgency <= highest_urgency) continue;
    highest_urgency = urgency;
    chosen = valley;
    block = prospect.block;
  }
  if (!chosen) return State::Packed;
  place(Move::Kind::Try, block, *chosen);
  return State::Searching;
}

void PackingSearch::make(Move move) {
  if (move.kind == Move::Kind::Raise) {
    skyline_.move_floor(move.changed, move.bytes);
  } else if (move.kind == Move::Kind::Refute) {
    std::swap(skyline_.refuted[move.block], move.bytes);
  } else {
    skyline_.place(move.block, move.bytes);
  }
  moves_.push_back(move);
}

PackingSearch::Move PackingSearch::undo() {
  const Move move = moves_.back();
  moves_.pop_back();
  if (move.kind == Move::Kind::Raise) {
    skyline_.move_floor(move.changed, -move.bytes);
  } else if (move.kind == Move::Kind::Refute) {
    skyline_.refuted[move.block] = move.bytes;
  } else {
    skyline_.take_back(move.block);
  }
  return move;
}

// Two blocks of one range can swap places in a stack, so one that failed below this block would fail on top of it.
void PackingSearch::place(Move::Kind kind, int block, const Valley& valley) {
  const SectionRange range = blocks_[block].range;
  make({kind, block, valley.floor, range, kind == Move::Kind::Try ? range : valley.with_sides()});
  const auto alike = std::ranges::equal_range(blocks_, range, {}, &Block::range);
  for (auto b = static_cast<int>(alike.begin() - blocks_.begin()); b < alike.end() - blocks_.begin(); ++b) {
    if (skyline_.is_waiting(b) && skyline_.refuted[b] == valley.floor) {
      make({Move::Kind::Refute, b, valley.floor + blocks_[block].bytes, range, range});
    }
  }
}

PackingSearch::State PackingSearch::jump_back(SectionRange conflict) {
  while (!moves_.empty()) {
    const Move move = undo();
    if (!move.changed.meets(conflict)) continue;
    conflict = conflict.joined(move.reason);
    if (move.kind != Move::Kind::Try) continue;
    make({Move::Kind::Refute, move.block, move.bytes, move.changed, conflict});
    return State::Searching;
  }
  return State::Impossible;
}

}  // namespace circlet
