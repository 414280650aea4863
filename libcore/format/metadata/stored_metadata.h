// Class names and image preprocessing as standard TFLite metadata: TFLITE_METADATA, and a labels file in the zip.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/diagnostic.h"
#include "model/model.h"

namespace circlet {

// The model takes (pixel - mean) / deviation. Each is one value, or one a channel; both are empty if it is unknown.
struct Normalization {
  std::vector<float> mean, deviation;
};

// Where a detector has its labels. Without `lines`, the first output's shape or its ARG_MAX tells.
struct LabelPlace {
  int output = 0;
  bool of_values = false;  // the output holds the classes' numbers, and not a score for each
  Index lines = 0;
  bool may_have_leading_line = false;  // for a background that the output never gives
};

// Of input 0 and output 0 of subgraph 0. Empty if the model has none; damaged metadata also draws a warning.
// Of several labels files the first counts, as in MediaPipe, and it has to have a line for each class.
// Without one, the names are those of Ultralytics' settings, or of a labels file that is only zipped to the model.
std::vector<std::string> stored_class_names(const Model& model, const Warn& warn, const LabelPlace& place = {});
Normalization stored_normalization(const Model& model, const Warn& warn);
// Of input 0, if the metadata calls it sound.
std::optional<int> stored_sample_rate(const Model& model);

// A name a line. Throws at a name with a line break.
Bytes labels_file(const std::vector<std::string>& names);

// These keep the rest of the metadata and the zip's other files, and change nothing if the model already says the same.
// No names drop any that are there. A model with one output element has two, for 0 and 1.
// They throw at a name with a line break, and at metadata with tables that circlet does not know: call them early.
void store_class_names(Model& model, const std::vector<std::string>& names, const Warn& warn,
                       const LabelPlace& place = {});
void store_normalization(Model& model, const Normalization& normalization, const Warn& warn);

// For an output whose layer is new, even if its classes are not.
void drop_score_calibration(Model& model, const Warn& warn, int position = 0);

}  // namespace circlet
