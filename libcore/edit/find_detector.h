// Tells whether a model is a detector, and of which kind.
#pragma once

#include <optional>
#include <string_view>

#include "base/diagnostic.h"
#include "select/detector.h"
#include "select/entry.h"

namespace circlet {

inline constexpr std::string_view post_processing_code = "TFLite_Detection_PostProcess";

// `whole` includes any post-processing, and has passed require_runnable(). A grid is a detector only if the data has
// boxes, or its metadata says so. Throws if the data has boxes or the request has anchors, and the model does not fit
// them.
std::optional<Detector> find_detector(const Model& model, const Entry& whole, const DetectorRequest& request,
                                      bool data_has_boxes, const Warn& warn);

// Whether the anchors are all as large as the picture, so that only their positions tell them apart.
bool matches_by_position(const Detector& detector);

}  // namespace circlet
