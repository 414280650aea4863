#include "jobs/locate/average_precision.h"

#include <algorithm>
#include <map>

namespace circlet {
namespace {

constexpr int most_judged_of_a_class = 100, recall_steps = 100;

double overlap_at_level(int level) { return 0.5 + level * 0.05; }

// The levels at which a box is right, or else lies in a crowd. It claims its objects: `claimed` has their levels.
std::pair<std::uint16_t, std::uint16_t> judge_box(const FoundObject& found, std::span<const LabelledObject> objects,
                                                  std::span<std::uint16_t> claimed) {
  constexpr double rounding = 1e-9;
  std::vector<std::pair<std::size_t, double>> offers;
  double in_a_crowd = 0;
  for (std::size_t i = 0; i < objects.size(); ++i) {
    if (objects[i].class_index != found.class_index) continue;
    const double both = intersection(found.box, objects[i].box).area();
    if (both <= 0) continue;
    if (objects[i].is_crowd) {
      in_a_crowd = std::max(in_a_crowd, both / found.box.area());
    } else {
      offers.emplace_back(i, overlap(found.box, objects[i].box));
    }
  }
  std::uint16_t right = 0, in_crowd = 0;
  for (int level = 0; level < overlap_levels; ++level) {
    const auto bit = static_cast<std::uint16_t>(1U << level);
    std::optional<std::size_t> best;
    double least = overlap_at_level(level) - rounding;
    for (const auto& [object, offer] : offers) {
      if ((claimed[object] & bit) != 0 || offer < least) continue;
      best = object;  // of equal ones the last, as in pycocotools
      least = offer;
    }
    if (best) {
      claimed[*best] |= bit;
      right |= bit;
    } else if (in_a_crowd >= least) {
      in_crowd |= bit;
    }
  }
  return {right, in_crowd};
}

}  // namespace

bool AveragePrecision::Standing::operator<(const Standing& other) const {
  if (score != other.score) return score > other.score;
  return picture != other.picture ? picture < other.picture : place < other.place;
}

void AveragePrecision::add_picture(Index id, std::span<const FoundObject> found,
                                   std::span<const LabelledObject> objects) {
  for (const LabelledObject& object : objects) objects_[object.class_index] += object.is_crowd ? 0 : 1;
  std::vector<std::uint16_t> claimed(objects.size());
  std::map<int, int> judged;  // by class
  for (std::int32_t place = 0; place < std::ssize(found); ++place) {
    const FoundObject& one = found[place];
    if (++judged[one.class_index] > most_judged_of_a_class) continue;
    const Standing standing{id, one.score, place};
    const auto [right, in_crowd] = judge_box(one, objects, claimed);
    if (right == 0 && in_crowd == 0) {
      misses_.append_value(Miss{standing, one.class_index});
    } else {
      matches_[one.class_index].push_back({standing, right, in_crowd});
    }
  }
}

void AveragePrecision::count_misses() {
  constexpr Index block_size = 4096, miss_bytes = sizeof(Miss);
  const std::shared_ptr<const ByteSource> stored = misses_.finish();
  std::vector<Miss> block;
  for (Index first = 0, count = stored->size() / miss_bytes; first < count; first += block_size) {
    block.resize(std::min(block_size, count - first));
    stored->read(first * miss_bytes, std::as_writable_bytes(std::span(block)));
    for (const Miss& miss : block) {
      std::vector<Match>& matches = matches_[miss.class_index];
      const auto next =
          std::ranges::partition_point(matches, [&](const Match& m) { return m.standing < miss.standing; });
      if (next != matches.end()) ++next->misses_ahead;
    }
  }
}

// The mean, over 101 recalls, of the best precision at that recall or a higher one.
double AveragePrecision::at_level(std::span<const Match> matches, Index objects, int level) {
  std::vector<double> precisions;  // at each right box
  Index counted = 0;
  for (const Match& match : matches) {
    counted += match.misses_ahead + ((match.in_crowd >> level & 1) != 0 ? 0 : 1);
    if ((match.right >> level & 1) == 0) continue;
    precisions.push_back(static_cast<double>(precisions.size() + 1) / static_cast<double>(counted));
  }
  double total = 0, best = 0;
  Index right = std::ssize(precisions);
  for (int step = recall_steps; step >= 0; --step) {
    // A product, as NumPy's linspace has it: 35 * 0.01 lies just above a recall of 7 in 20.
    const double recall = step * 0.01;
    for (; right > 0 && static_cast<double>(right) / static_cast<double>(objects) >= recall; --right) {
      best = std::max(best, precisions[right - 1]);
    }
    total += best;
  }
  return total / (recall_steps + 1);
}

std::vector<std::optional<LevelPrecisions>> AveragePrecision::finish() {
  for (std::vector<Match>& matches : matches_) {
    std::ranges::sort(matches, [](const Match& a, const Match& b) { return a.standing < b.standing; });
  }
  count_misses();
  std::vector<std::optional<LevelPrecisions>> table(matches_.size());
  for (std::size_t row = 0; row < table.size(); ++row) {
    if (objects_[row] == 0) continue;
    LevelPrecisions& levels = table[row].emplace();
    for (int level = 0; level < overlap_levels; ++level) levels[level] = at_level(matches_[row], objects_[row], level);
  }
  return table;
}

}  // namespace circlet
