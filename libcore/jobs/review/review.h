// The samples that a model does worst on, and its values beside the right ones, for a person to look at.
#pragma once

#include <string>
#include <vector>

#include "base/shape.h"

namespace circlet {

struct Prepared;
struct RunSettings;

struct ReviewedSample {
  std::string name;               // its file, or its number in one
  std::string actual, predicted;  // classes or values; empty where the pictures show them
  std::string fault;              // of boxes, keypoints or a mask, in words
  // As JPEG, the input if it is a picture. With boxes, keypoints or a mask there are two: the labels, and the
  // prediction.
  std::vector<std::string> pictures;
};

// One of an output's values, on samples that are spread evenly over the data.
struct ValuePairs {
  std::string name;  // empty if it is the only one, and has none
  std::vector<float> actual, predicted;
};

struct Review {
  enum Kind { Classes, Values, Masks, Boxes, Keypoints };

  Kind kind = Classes;
  std::vector<ReviewedSample> worst;  // the worst first; of classes, only wrong ones
  std::vector<ValuePairs> values;
};

// Runs the model on its data, which has targets. Empty for text, streams and autoencoders.
Review review_samples(Prepared prepared, const RunSettings& settings);

}  // namespace circlet
