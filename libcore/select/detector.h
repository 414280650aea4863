// How a detector's outputs stand for objects.
#pragma once

#include <array>
#include <vector>

#include "base/shape.h"
#include "select/detector_request.h"

namespace circlet {

// In shares of the picture.
struct Anchor {
  float y = 0, x = 0, height = 0, width = 0;
};

struct Detector {
  enum class Kind {
    PostProcessed,  // ends in TFLite_Detection_PostProcess
    Anchored,       // boxes [1, anchors, 4 or more] and scores [1, anchors, classes]
    Grid,           // [1, height, width, 1 + classes]
    Yolo,           // decoded centres, sizes and scores: [1, 4 + classes, places]
  };

  Kind kind = Kind::Anchored;
  Index classes = 0;      // without the background
  Index first_class = 0;  // its place among the scores: 1 if the background comes first

  // With anchors. A centre is the anchor's, plus the model's number over its scale times the anchor's size.
  std::vector<Anchor> anchors;
  std::array<float, 4> scales{1, 1, 1, 1};  // y, x, height, width
  BoxOrder order = BoxOrder::Yxhw;
  BoxSize size = BoxSize::Exponential;
  // Positions among the outputs: for PostProcessed, of the entry ahead of that operator.
  int boxes_output = 0, scores_output = 0;
  bool scores_are_logits = false;
  // For PostProcessed: where the whole entry has the operator's boxes, classes, scores and count; -1 if it lacks one.
  std::array<int, 4> results{0, 1, 2, 3};

  // For Yolo: what stands for the picture's whole width and height, and whether the output is [1, places, 4 + classes].
  float whole_width = 1, whole_height = 1;
  bool places_first = false;
};

}  // namespace circlet
