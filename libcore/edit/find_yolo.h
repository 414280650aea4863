// Recognizes the output of YOLOv8 and its successors, and finds the cell behind each of its places.
#pragma once

#include <optional>

#include "select/detector.h"
#include "select/entry.h"

namespace circlet {

// The detector's anchors are the cells, or none if the graph does not show them.
std::optional<Detector> find_yolo(const Model& model, const Entry& entry, bool data_has_boxes);

}  // namespace circlet
