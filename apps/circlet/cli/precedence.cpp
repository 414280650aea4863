#include "cli/precedence.h"

#include <algorithm>
#include <string_view>

namespace circlet::app {
namespace {

using FlagNames = std::vector<std::string_view>;

bool is_among(const Assignment& assignment, const FlagNames& names) {
  return std::ranges::count(names, assignment.flag->name) > 0;
}

// Two ways to say one thing, of which a run takes only one. Each pair is declared on one side.
bool has_rival(const Assignment& a, const Assignment& b) {
  static const std::vector<std::pair<FlagNames, FlagNames>> rivals = {
      {{"--samples"}, {"--data", "--label", "--input", "--target"}},
      {{"--json"}, {"--format"}},
      {{"--quiet"}, {"--verbose"}}};
  const Setting *own = a.flag->setting, *other = b.flag->setting;
  if (own && other) return std::ranges::count(own->rivals, other->key) > 0;
  return std::ranges::any_of(rivals,
                             [&](const auto& pair) { return is_among(a, pair.first) && is_among(b, pair.second); });
}

// `detail` belongs to a choice other than the one made.
bool is_left_over(const Assignment& detail, const Assignment& choice) {
  const Setting *own = detail.flag->setting, *chosen = choice.flag->setting;
  return own && chosen && own->applies.key == chosen->key && (choice.turns_off || !own->applies.accepts(choice.value));
}

}  // namespace

std::vector<Assignment> overlaid(std::vector<Assignment> from_file, const std::vector<Assignment>& from_line) {
  for (const Assignment& winner : from_line) {
    std::erase_if(from_file, [&](const Assignment& stored) {
      const bool is_displaced = !winner.turns_off && (has_rival(stored, winner) || has_rival(winner, stored));
      return stored.flag == winner.flag || is_displaced || is_left_over(stored, winner);
    });
  }
  from_file.insert(from_file.end(), from_line.begin(), from_line.end());
  return from_file;
}

}  // namespace circlet::app
