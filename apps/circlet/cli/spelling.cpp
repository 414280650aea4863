#include "cli/spelling.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

namespace circlet::app {
namespace {

// What other training tools call our flags, where that is too far off for a slip.
constexpr std::pair<std::string_view, std::string_view> foreign_names[] = {{"--learning-rate", "--lr"},
                                                                           {"--learning_rate", "--lr"},
                                                                           {"--validation-split", "--val-split"},
                                                                           {"--validation_split", "--val-split"},
                                                                           {"--num-classes", "--classes"},
                                                                           {"--num-threads", "--threads"},
                                                                           {"--dataset", "--data"},
                                                                           {"--out", "-o"}};

int edit_distance(std::string_view from, std::string_view to) {
  std::vector<int> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    int diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const int best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter == to[j - 1] ? 0 : 1)});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

}  // namespace

std::optional<std::string> nearest_word(std::string_view word, std::span<const std::string> known) {
  for (const auto& [foreign, ours] : foreign_names) {
    if (word == foreign && std::ranges::count(known, ours) > 0) return std::string(ours);
  }
  std::optional<std::string> nearest;
  int least = word.size() > 4 ? 3 : 2;
  for (const std::string& candidate : known) {
    const int distance = word.size() > 3 && candidate.starts_with(word) ? 1 : edit_distance(word, candidate);
    if (distance >= least) continue;
    least = distance;
    nearest = candidate;
  }
  return nearest;
}

}  // namespace circlet::app
