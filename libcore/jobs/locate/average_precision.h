// COCO's average precision of boxes of all sizes, with up to 100 of a class in a picture.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "data/files/labelling.h"
#include "io/spool.h"
#include "jobs/locate/decode_objects.h"

namespace circlet {

// At each IoU from 0.5 to 0.95.
inline constexpr int overlap_levels = 10;
using LevelPrecisions = std::array<double, overlap_levels>;

// Most of what a detector finds meets no object. That waits in a temporary file, so memory follows the objects.
class AveragePrecision {
 public:
  explicit AveragePrecision(Index classes) : matches_(classes), objects_(classes) {}

  // `found` has the best first. Of equal scores, those in the picture with the lower id rank higher.
  void add_picture(Index id, std::span<const FoundObject> found, std::span<const LabelledObject> objects);
  // For each class; nothing for one that has no objects but crowds. Call it once.
  std::vector<std::optional<LevelPrecisions>> finish();

 private:
  struct Standing {
    Index picture;
    float score;
    std::int32_t place;  // in its picture

    bool operator<(const Standing& other) const;  // the better is the lesser
  };
  struct Match {
    Standing standing;
    std::uint16_t right, in_crowd;  // a bit a level
    Index misses_ahead = 0;         // since the match before it
  };
  struct Miss {
    Standing standing;
    Index class_index;
  };

  void count_misses();
  static double at_level(std::span<const Match> matches, Index objects, int level);

  std::vector<std::vector<Match>> matches_;  // by class
  std::vector<Index> objects_;
  Spool misses_{"the boxes that meet no object"};
};

}  // namespace circlet
