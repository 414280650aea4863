// Tells whether a model is a detector, and of which kind.
#pragma once

#include <optional>
#include <string_view>

#include "base/diagnostic.h"
#include "data/files/labelling.h"
#include "select/detector.h"
#include "select/entry.h"

namespace circlet {

inline constexpr std::string_view post_processing_code = "TFLite_Detection_PostProcess";

// Objects with keypoints have boxes too.
inline bool has_boxes(Labelling labelling) {
  return labelling == Labelling::Boxes || labelling == Labelling::Keypoints;
}

// Nothing if the model is no detector for data with this labelling. A grid is one only if the data has boxes, or its
// metadata says so. `whole` includes any post-processing, and has passed require_runnable(). Throws if the request does
// not fit the model.
std::optional<Detector> find_detector(const Model& model, const Entry& whole, const DetectorRequest& request,
                                      Labelling labelling, const Warn& warn);

// For a model that is no detector, and is to meet data that has boxes alone.
[[noreturn]] void refuse_boxes(const Model& model, const Entry& whole);
// For targets that are no boxes. Throws if the request has any setting.
void refuse_box_settings(const DetectorRequest& request);

// Whether the anchors are all as large as the picture, so that only their positions tell them apart.
bool matches_by_position(const Detector& detector);

}  // namespace circlet
