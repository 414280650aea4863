// How well a detector finds the objects of labelled pictures.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/shape.h"

namespace circlet {

// A figure is absent where nothing was counted for it. Crowds are no objects.
struct ObjectScore {
  std::string name;  // of the class
  Index objects = 0;
  // Of boxes: the average precision over IoU 0.5 to 0.95, and at 0.5.
  std::optional<double> ap, ap50;
  // Of a grid: its centres, and those that lie in an object that no better one has.
  Index centres = 0, right = 0;

  std::optional<double> precision() const { return ratio(right, centres); }
  std::optional<double> recall() const { return ratio(right, objects); }
  std::optional<double> f1() const { return ratio(2 * right, centres + objects); }

 private:
  static std::optional<double> ratio(Index part, Index whole) {
    return whole > 0 ? std::optional(static_cast<double>(part) / static_cast<double>(whole)) : std::nullopt;
  }
};

struct BoxScores {
  bool of_centres = false;
  std::vector<ObjectScore> classes;
  ObjectScore all;  // the counts' sums, and the means over the classes that have objects
};

struct Prepared;
struct RunSettings;

// For a detector's whole entry, and data with boxes.
BoxScores score_boxes(Prepared prepared, const RunSettings& settings);

}  // namespace circlet
