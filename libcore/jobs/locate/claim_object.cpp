#include "jobs/locate/claim_object.h"

#include <algorithm>

namespace circlet {
namespace {

bool holds_centre(const Box& box, const Box& found) {
  constexpr double rounding = 1e-6;  // a cell's centre often lies on the very edge of a box
  const double x = (found.left + found.right) / 2, y = (found.top + found.bottom) / 2;
  return std::min({x - box.left, box.right - x, y - box.top, box.bottom - y}) > -rounding;
}

}  // namespace

Claim claim_object(const FoundObject& found, std::vector<LabelledObject>& unclaimed, bool by_centres) {
  const auto match = [&](bool is_crowd) {
    return std::ranges::find_if(unclaimed, [&](const LabelledObject& object) {
      return object.class_index == found.class_index && object.is_crowd == is_crowd &&
             (by_centres || is_crowd ? holds_centre(object.box, found.box) : overlap(object.box, found.box) >= 0.5);
    });
  };
  const auto object = match(false);
  if (object == unclaimed.end()) return match(true) == unclaimed.end() ? Claim::Wrong : Claim::InCrowd;
  unclaimed.erase(object);
  return Claim::Right;
}

}  // namespace circlet
