#include "cli/precedence.h"

#include <algorithm>
#include <string_view>

namespace circlet::app {
namespace {

using FlagNames = std::vector<std::string_view>;

bool is_among(const Assignment& assignment, const FlagNames& names) {
  return std::ranges::count(names, assignment.flag->name) > 0;
}

// Two ways to say one thing, of which a run takes only one.
bool are_rivals(const Assignment& a, const Assignment& b) {
  static const std::vector<std::pair<FlagNames, FlagNames>> rivals = {
      {{"--data"}, {"--input", "--target"}},
      {{"--samples"}, {"--data", "--label", "--input", "--target"}},
      {{"--val-data"}, {"--val-input", "--val-target"}},
      {{"--val-split"}, {"--val-data", "--val-input", "--val-target"}},
      {{"--train-config"}, {"--train", "--freeze", "--train-last", "--auto-select"}},
      {{"--json"}, {"--format"}},
      {{"--quiet"}, {"--verbose"}}};
  return std::ranges::any_of(rivals, [&](const auto& pair) {
    return (is_among(a, pair.first) && is_among(b, pair.second)) ||
           (is_among(b, pair.first) && is_among(a, pair.second));
  });
}

// `detail` belongs to a choice other than the one made.
bool is_left_over(const Assignment& detail, const Assignment& choice) {
  if (choice.flag->name == "--optimizer") {
    return is_among(detail,
                    choice.value == "sgd" ? FlagNames{"--beta1", "--beta2", "--epsilon"} : FlagNames{"--momentum"});
  }
  return choice.flag->name == "--schedule" && choice.value != "step" &&
         is_among(detail, {"--step-epochs", "--step-factor"});
}

}  // namespace

std::vector<Assignment> overlaid(std::vector<Assignment> from_file, const std::vector<Assignment>& from_line) {
  for (const Assignment& winner : from_line) {
    std::erase_if(from_file, [&](const Assignment& stored) {
      return stored.flag == winner.flag || are_rivals(stored, winner) || is_left_over(stored, winner);
    });
  }
  from_file.insert(from_file.end(), from_line.begin(), from_line.end());
  return from_file;
}

}  // namespace circlet::app
